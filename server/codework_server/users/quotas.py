"""The refusal for a quota."""

from __future__ import annotations

from codework_protocol.errors import LimitExceeded
from codework_protocol.users import Quota

from ..principal import Account

_WIRE_NAMES = dict(zip(Quota.__struct_fields__, Quota.__struct_encode_fields__, strict=True))
_CURES = {
    "sandboxes": "Close one",
    "runs": "Wait for one to end",
    "calls": "Wait for one to end",
    "memory_bytes": "Delete files or close a sandbox",
    "disk_bytes": "Delete files or close a sandbox",
    "cost_usd_per_day": "Wait until midnight UTC",
}


def check_quota(account: Account, quota: str, wanted: float) -> None:
    """`wanted` is what the user would have if the call went ahead."""
    most = getattr(account.quota, quota)
    if most is not None and wanted > most:
        name = _WIRE_NAMES[quota]
        raise LimitExceeded(
            f"The user {account.user} is at the quota `{name}`, {most}. "
            f"{_CURES[quota]}, or ask the admin to raise it.",
            limit=name,
            quota=name,
        )
