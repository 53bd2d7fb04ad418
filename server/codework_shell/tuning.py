"""The numbers at which the shell changes method, so that tests can reach every method on small input.

Declare each one through a function here, as a module's constant. None may change a result: a limit,
which refuses work, is a plain number. `CODEWORK_SHELL_TUNING`, read once at import, holds any of

    fast    what is meant for large or repeated work is used at once
    plain   no fast path, shortcut or cache is used
    tiny    chunks, batches and caches are a few items long
"""

import os
import sys

VARIABLE = "CODEWORK_SHELL_TUNING"
_MODES = os.environ.get(VARIABLE, "").split(",")

FAST_PATHS = "plain" not in _MODES
"""Guards a fast path that is chosen by content, such as one for ASCII or for a simple program."""


def fast_from(amount: int, least: int = 0) -> int:
    """The size or count from which a fast path pays for its set-up."""
    if not FAST_PATHS:
        return sys.maxsize
    return least if "fast" in _MODES else amount


def shortcut_up_to(amount: int) -> int:
    """The size or count up to which a shortcut is taken, or a result is cached."""
    if not FAST_PATHS:
        return -1
    return min(amount, 4) if "tiny" in _MODES else amount


def step(amount: int, tiny: int = 3) -> int:
    """How much is read, written or worked on at a time."""
    return tiny if "tiny" in _MODES else amount


def cache_size(entries: int) -> int:
    return step(entries, 2) if FAST_PATHS else 0
