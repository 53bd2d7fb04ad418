"""What the daemon and the gateway share about one sandbox, in the files of that sandbox's own folder."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct, field

from codework_protocol.egress import Egress
from codework_protocol.events import Usage
from codework_protocol.runs import RunError

from ..config import Price

PROXY_PORT = 3128
"""On the sandbox's own loopback."""
PLACEHOLDER_MARK = "codework-placeholder-"


class Key(Struct, kw_only=True):
    """A secret, under one placeholder."""

    name: str
    hosts: list[str]
    value: str | None = None
    """Only one that a caller gave in `secrets`. Others are in `Unstored`."""
    from_env: str | None = None
    usual_hosts: bool = False
    """It is a model vendor's key, and nobody has chosen its hosts."""
    from_file: bool = False
    """It follows the repository's `.env`."""
    lent_to: str | None = None
    """The run or terminal whose placeholder this is."""


class Allowance(Struct, kw_only=True):
    """What one run may spend."""

    hosts: list[str]
    """Of its models. Requests to them are read even if they carry no secret."""
    max_tokens: int | None = None
    max_cost_usd: float | None = None
    ends_at: float | None = None
    prices: dict[str, Price] = field(default_factory=dict)


class Grant(Struct, kw_only=True):
    """The daemon writes it, with mode 0600."""

    version: Literal[1]
    sandbox_id: str
    egress: Egress
    keys: dict[str, Key] = field(default_factory=dict)
    """By placeholder."""
    allowances: dict[str, Allowance] = field(default_factory=dict)
    """By run, oldest first."""
    shared_state: str | None = None
    """Where the sandbox sees the host's `Folder.state`, if it does."""


class Unstored(Struct, kw_only=True):
    """What comes from the daemon's environment or a run's, and reaches no disk."""

    values: dict[str, str] = field(default_factory=dict)
    """By placeholder."""
    proxies: dict[str, str] = field(default_factory=dict)
    """The user's own, as `urllib.request` has them."""
    authorities: str | None = None
    """The path in `SSL_CERT_FILE`."""


class _Line(Struct, kw_only=True):
    """Of a run's ledger."""

    version: Literal[1] = 1


class Began(_Line, tag="began"):
    """The run's first model call is passing, so its tokens will be counted here."""


class Spent(_Line, tag="spent"):
    model: str
    usage: Usage


class Dropped(_Line, tag="dropped"):
    """A reply ended before it had reported all its tokens. The guess at the rest counts only towards caps."""

    model: str
    usage: Usage


class Stopped(_Line, tag="stopped"):
    """A model call was refused."""

    error: RunError


LedgerLine = Began | Spent | Dropped | Stopped


def read_ledger(path: Path, offset: int = 0) -> Iterator[tuple[LedgerLine, int]]:
    """Each whole line from `offset` on, with the offset after it."""
    with suppress(FileNotFoundError), path.open("rb") as file:
        file.seek(offset)
        for line in file:
            if not line.endswith(b"\n"):
                return
            offset += len(line)
            with suppress(ValueError):  # It is empty, or a full disk cut it short.
                yield msgspec.json.decode(line, type=LedgerLine), offset


class Folder:
    def __init__(self, sandbox_folder: Path) -> None:
        self.path = sandbox_folder / "gateway"
        self.state = sandbox_folder / "state"
        self.grant = self.path / "grant.json"
        self.authority = self.path / "authority.pem"
        self.asked = self.path / "asked.json"

    def ledger(self, run_id: str) -> Path:
        """Lines of JSON, which the gateway appends."""
        return self.path / f"{run_id}.jsonl"
