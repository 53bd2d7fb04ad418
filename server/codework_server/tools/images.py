"""Images in the formats that every vendor's models take."""

from __future__ import annotations

import base64
import re

from codework_protocol.tools import Image

LARGEST_IMAGE = 3_750_000
"""In base64 it is the 5 MB that Anthropic's API allows."""

_BEGINNINGS = re.compile(
    rb"(?P<png>\x89PNG\r\n\x1a\n)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8[79]a)|(?P<webp>RIFF....WEBP)", re.DOTALL
)


def as_image(data: bytes) -> Image | None:
    """By its content: a server refuses an image whose type is not the one that was named."""
    found = _BEGINNINGS.match(data)
    return (
        Image(media_type=f"image/{found.lastgroup}", data=base64.b64encode(data).decode()) if found else None
    )
