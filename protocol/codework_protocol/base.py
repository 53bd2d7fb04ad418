"""What all messages share. A docstring under a field is its description in the generated reference."""

from typing import Annotated, Literal

from msgspec import Meta, Struct


class Params(Struct, rename="camel", forbid_unknown_fields=True, omit_defaults=True):
    """Sent by callers: an unknown field is refused."""


class Result(Struct, rename="camel"):
    """Sent by the daemon: a client ignores a field that it does not know."""


class NoParams(Params):
    pass


class Nothing(Result):
    pass


Id = Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9._:@/-]*$(?!\n)", max_length=128)]
Count = Annotated[int, Meta(ge=0, le=2**53)]
Positive = Annotated[int, Meta(ge=1, le=2**53)]
Seconds = Annotated[float, Meta(gt=0, le=10**9)]
Encoding = Literal["utf-8", "utf8", "base64"]

ADMIN = "admin"
"""The user of the home's token, the unix socket and stdio."""


class PageParams(Params, kw_only=True):
    cursor: str | None = None
    """The `nextCursor` of the page before."""
    limit: Annotated[int, Meta(ge=1, le=100_000)] = 1000
