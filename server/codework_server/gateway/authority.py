"""The certificate authority that one sandbox trusts, and nothing else does."""

from __future__ import annotations

import os
import secrets
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from ..writing import write_whole
from .rules import address_of

_LIFE = timedelta(days=3650)
_CLOCK_ERROR = timedelta(days=2)
_PEM = serialization.Encoding.PEM


class Authority:
    def __init__(self, path: Path) -> None:
        """`path` holds its key and certificate, and is made if it is missing."""
        if not path.exists():
            write_whole(path, _new_authority(), mode=0o600)
        stored = path.read_bytes()
        key = serialization.load_pem_private_key(stored, None)
        assert isinstance(key, ec.EllipticCurvePrivateKey)
        self._key, self._certificate = key, x509.load_pem_x509_certificate(stored)
        self.pem = self._certificate.public_bytes(_PEM).decode()
        self.context_for = lru_cache(128)(self._context_for)

    def _context_for(self, host: str) -> ssl.SSLContext:
        key, address = ec.generate_private_key(ec.SECP256R1()), address_of(host)
        name = x509.IPAddress(address) if address else x509.DNSName(host)
        issuer = x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key())
        certificate = (
            _draft(key, _name(host[:64]), self._certificate.subject)
            .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
            .add_extension(x509.SubjectAlternativeName([name]), critical=False)
            .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
            .add_extension(issuer, critical=False)
            .sign(self._key, hashes.SHA256())
        )
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.set_alpn_protocols(["http/1.1"])
        with _as_file(certificate.public_bytes(_PEM)) as public, _as_file(_private_pem(key)) as private:
            context.load_cert_chain(public, private)
        return context


@contextmanager
def _as_file(data: bytes) -> Iterator[str]:
    """The ssl module reads only files. A pipe is one that needs no room on a disk."""
    reading, writing = os.pipe()
    try:
        with open(writing, "wb") as sink:
            sink.write(data)
        yield f"/dev/fd/{reading}"
    finally:
        os.close(reading)


def _new_authority() -> bytes:
    key, name = ec.generate_private_key(ec.SECP256R1()), _name(f"codework gateway {secrets.token_hex(4)}")
    usage = x509.KeyUsage(
        digital_signature=True,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        key_cert_sign=True,
        crl_sign=True,
        encipher_only=False,
        decipher_only=False,
    )
    certificate = (
        _draft(key, name, name)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(usage, critical=True)
        .sign(key, hashes.SHA256())
    )
    return certificate.public_bytes(_PEM) + _private_pem(key)


def _draft(key: ec.EllipticCurvePrivateKey, subject: x509.Name, issuer: x509.Name) -> x509.CertificateBuilder:
    now = datetime.now(UTC)
    return (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(issuer)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - _CLOCK_ERROR)
        .not_valid_after(now + _LIFE)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
    )


def _name(common_name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common_name)])


def _private_pem(key: ec.EllipticCurvePrivateKey) -> bytes:
    return key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
