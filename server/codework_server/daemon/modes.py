"""The three ways in which a daemon's process can serve. Each loads only what it needs."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..config import Config
from . import logs
from .process import run_until_stopped

if TYPE_CHECKING:
    from codework_client.address import Address


def serve_listening(home: Path, config: Config) -> None:
    from .listening import listen

    logs.configure(config.server.log_level or "info")
    run_until_stopped(partial(listen, home, config), config.server.shutdown_seconds)


def serve_embedded(home: Path, config: Config) -> None:
    from .embedded import embed

    logs.configure(config.server.log_level or "warning")
    run_until_stopped(partial(embed, home, config), config.server.shutdown_seconds)


def serve_relay(address: Address, config: Config) -> None:
    from .relay import relay

    logs.configure(config.server.log_level or "warning")
    run_until_stopped(partial(relay, address, config), config.server.shutdown_seconds)
