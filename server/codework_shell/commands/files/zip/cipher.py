"""The zip format's traditional encryption. It is weak, and is here to exchange archives that use it."""

import os
import zlib
from collections.abc import Iterable, Iterator

from ....runtime import tick
from ....tuning import step
from ..codecs import Input

HEADER = 12
_SLICE = step(512)
_TABLE = [zlib.crc32(bytes([byte]), 0xFFFFFFFF) ^ 0xFFFFFFFF for byte in range(256)]


class WrongPassword(Exception):
    pass


class _Cipher:
    def __init__(self, password: bytes) -> None:
        self._keys = 0x12345678, 0x23456789, 0x34567890
        self.apply(password, encrypting=True)

    def apply(self, data: bytes, encrypting: bool) -> bytes:
        first, second, third = self._keys
        result = bytearray()
        for at, byte in enumerate(data):
            if not at % _SLICE:
                tick()
            changed = byte ^ ((third | 2) * ((third | 2) ^ 1) >> 8 & 0xFF)
            result.append(changed)
            first = first >> 8 ^ _TABLE[(first ^ (byte if encrypting else changed)) & 0xFF]
            second = ((second + (first & 0xFF)) * 134775813 + 1) & 0xFFFFFFFF
            third = third >> 8 ^ _TABLE[(third ^ second >> 24) & 0xFF]
        self._keys = first, second, third
        return bytes(result)


def encrypt(chunks: Iterable[bytes], password: bytes, check: int) -> Iterator[bytes]:
    """`check` is the byte by which a reader tells a wrong password."""
    cipher = _Cipher(password)
    for data in (os.urandom(HEADER - 1) + bytes([check]), *chunks):
        yield cipher.apply(data, encrypting=True)


def decrypt(chunks: Iterator[bytes], password: bytes, check: int) -> Iterator[bytes]:
    """Raises `WrongPassword` at once."""
    cipher, source = _Cipher(password), Input(chunks)
    if cipher.apply(source.take(HEADER), encrypting=False)[HEADER - 1 :] != bytes([check]):
        raise WrongPassword
    return (cipher.apply(data, encrypting=False) for data in iter(lambda: source.take(32 * _SLICE), b""))
