"""Puts secrets into a request's headers, and keeps them out of its response."""

from __future__ import annotations

import asyncio
import base64
import binascii
import json
from collections.abc import Iterable, Mapping
from urllib.parse import quote

from .peers import Headers
from .wires import Wire

SHORTEST = 8
"""A shorter value, such as a local server's dummy key, would be found all over ordinary text."""
HOLD_SECONDS = 0.25


class Swap:
    """For one request."""

    def __init__(self, values: Mapping[str, str]) -> None:
        """`values` are those that its host may have, by placeholder."""
        self._values = {placeholder.encode(): value.encode() for placeholder, value in values.items()}
        self.used: list[str] = []
        """The placeholders that the request held."""
        self.forms = {form for value in set(values.values()) for form in _forms(value)}
        """What must not come back."""

    def headers(self, headers: Headers) -> Headers:
        return [(name, self._basic(value) or self._text(value)) for name, value in headers]

    def _text(self, text: bytes) -> bytes:
        for placeholder, value in self._values.items():
            if placeholder in text:
                self.used.append(placeholder.decode())
                text = text.replace(placeholder, value)
        return text

    def _basic(self, value: bytes) -> bytes | None:
        scheme, _, encoded = value.partition(b" ")
        try:
            login = base64.b64decode(encoded.strip(), validate=True) if scheme.lower() == b"basic" else b""
        except binascii.Error:
            return None
        if (swapped := self._text(login)) == login:
            return None
        encoded = base64.b64encode(swapped)
        self.forms.add(encoded)
        return scheme + b" " + encoded


def _forms(value: str) -> set[bytes]:
    """As it is, and as a URL, JSON and base64 would have it."""
    if len(value) < SHORTEST:
        return set()
    in_json = json.dumps(value)[1:-1]
    texts = {value, quote(value), quote(value, safe=""), in_json, in_json.replace("/", "\\/")}
    forms = {text.encode() for text in texts}
    for lead in range(3):
        # The characters that do not depend on what comes before or after it.
        data = bytes(lead) + value.encode()
        forms.add(base64.b64encode(data)[-(-lead * 4 // 3) : len(data) * 4 // 3])
    return forms


class Mask:
    """Overwrites secrets with as many asterisks, so that every length in the response stays true."""

    def __init__(self, forms: Iterable[bytes]) -> None:
        self._forms = sorted(forms, key=len, reverse=True)
        self._held = b""

    def whole(self, data: bytes) -> bytes:
        for form in self._forms:
            data = data.replace(form, b"*" * len(form))
        return data

    def feed(self, data: bytes) -> bytes:
        """Holds back only an end that may be the start of a secret."""
        if not self._forms:
            return data
        data = self._held + data
        safe = min((_possible_start(data, form) for form in self._forms), default=len(data))
        while (start := self._start_of_one_across(data, safe)) is not None:
            safe = start
        self._held = data[safe:]
        return self.whole(data[:safe])

    def _start_of_one_across(self, data: bytes, cut: int) -> int | None:
        starts = (data.find(form, max(0, cut - len(form) + 1), cut + len(form) - 1) for form in self._forms)
        return next((start for start in starts if start >= 0), None)

    @property
    def is_holding(self) -> bool:
        return bool(self._held)

    def rest(self) -> bytes:
        held, self._held = self._held, b""
        return self.whole(held)


class MaskedWire:
    """For a WebSocket, whose messages have no end that the gateway knows. So nothing is held for long."""

    def __init__(self, wire: Wire, mask: Mask) -> None:
        self._wire, self._mask = wire, mask
        self._reading: asyncio.Task[bytes] | None = None

    async def read(self) -> bytes:
        while True:
            reading = self._reading = self._reading or asyncio.create_task(self._wire.read())
            await asyncio.wait([reading], timeout=HOLD_SECONDS if self._mask.is_holding else None)
            if not reading.done():
                return self._mask.rest()
            self._reading = None
            if not (data := reading.result()):
                return self._mask.rest()
            if shown := self._mask.feed(data):
                return shown

    async def write(self, data: bytes) -> None:
        await self._wire.write(data)

    def end(self) -> None:
        self._wire.end()

    async def aclose(self) -> None:
        """Before its socket is closed."""
        if self._reading:
            self._reading.cancel()
            await asyncio.gather(self._reading, return_exceptions=True)


def _possible_start(data: bytes, form: bytes) -> int:
    at = data.find(form[0], max(0, len(data) - len(form) + 1))
    while at >= 0 and not form.startswith(data[at:]):
        at = data.find(form[0], at + 1)
    return len(data) if at < 0 else at
