"""The log: on stderr, one JSON object to a line, or plain lines on a terminal."""

from __future__ import annotations

import json
import logging
import sys
from datetime import UTC, datetime


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)


def _without_request_text(record: logging.LogRecord) -> bool:
    """aiohttp reports a malformed request by quoting it, and the quote can hold the token."""
    failure = record.exc_info[1] if record.exc_info else None
    if type(failure).__module__ == "aiohttp.http_exceptions":
        record.msg, record.args, record.exc_info = "refused a malformed HTTP request", None, None
    return True


class Unrepeated(logging.Filter):
    """Lets a few lines a minute through from each place that a caller without the token can reach."""

    _LOGGERS = ("aiohttp", "asyncio", "codework_server.rpc.gate")
    _LINES, _SECONDS = 5, 60

    def __init__(self) -> None:
        super().__init__()
        self._windows: dict[tuple[str, int], tuple[float, int]] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if not record.name.startswith(self._LOGGERS):
            return True
        place = record.pathname, record.lineno
        start, count = self._windows.get(place, (0.0, 0))
        if record.created - start > self._SECONDS:
            if count > self._LINES:
                record.msg = f"{record.msg} (and {count - self._LINES} like it that were not logged)"
            start, count = record.created, 0
        self._windows[place] = start, count + 1
        return count < self._LINES


def configure(level: str) -> None:
    handler = logging.StreamHandler(sys.stderr)
    plain = logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%H:%M:%S")
    handler.setFormatter(plain if sys.stderr.isatty() else JsonLines())
    handler.addFilter(_without_request_text)
    handler.addFilter(Unrepeated())
    # Libraries stay at warnings: below that, some log the requests they send, keys and all.
    logging.basicConfig(
        handlers=[handler], level=max(logging.WARNING, logging.getLevelName(level.upper())), force=True
    )
    for package in ("codework_server", "codework_shell"):
        logging.getLogger(package).setLevel(level.upper())
    logging.captureWarnings(True)
