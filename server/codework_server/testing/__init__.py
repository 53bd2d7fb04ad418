"""The tests that every driver must pass, for pytest. An author inherits `DriverContract`."""

import pytest

pytest.register_assert_rewrite(
    *(f"{__name__}.{name}" for name in ("contract", "finding", "helpers", "processes", "transfers"))
)

from .contract import SandboxContract  # noqa: E402
from .driver import DriverContract  # noqa: E402

__all__ = ["DriverContract", "SandboxContract"]
