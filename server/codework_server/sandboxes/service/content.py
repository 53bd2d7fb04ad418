"""Bytes as JSON strings."""

import binascii
import codecs

from codework_protocol.errors import InvalidParams

from ...slices import in_slices

_Utf8Decoder = codecs.getincrementaldecoder("utf-8")


async def from_wire(content: str, encoding: str, param: str) -> bytes:
    if encoding != "base64":
        return content.encode()
    if "\n" in content:
        content = "".join(await in_slices(lambda piece: "".join(piece.split()), content))
    try:
        if content.find("=", 0, -2) >= 0:
            raise ValueError("Padding before the end")
        return b"".join(await in_slices(lambda piece: binascii.a2b_base64(piece, strict_mode=True), content))
    except ValueError as error:
        raise InvalidParams(f"`{param}` is not valid base64: {error}.") from None


async def to_base64(data: bytes) -> str:
    return "".join(await in_slices(lambda piece: binascii.b2a_base64(piece, newline=False).decode(), data))


async def to_lossy_text(data: bytes) -> str:
    """Each byte that is not UTF-8 becomes U+FFFD."""
    decoder = _Utf8Decoder("replace")
    return "".join([*await in_slices(decoder.decode, data), decoder.decode(b"", final=True)])
