"""Keeps a CLI agent's key outside a sandbox that has `egress`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec.structs import replace

from ...sandboxes.gate.vendors import hosts_of
from .adapters import Adapter

if TYPE_CHECKING:
    from ...sandboxes.gate.gate import Gate


def hide_keys(adapter: Adapter, gate: Gate, borrower: str) -> list[str]:
    """From now on the adapter has only placeholders. Returns warnings of what cannot be kept outside."""
    spec = adapter.spec
    env = gate.keys.lend(borrower, spec.env, adapter.keys, hosts_of([spec.base_url]))
    adapter.spec = replace(spec, env=env)
    hidden = {*gate.keys.held_by(None), *gate.keys.held_by(borrower)}
    warnings = [
        f"The hosts of {name} are not known, so its value is in the sandbox. Give it in `secrets`."
        for name in adapter.keys
        if name not in hidden and {**gate.keys.variables, **env}.get(name)
    ]
    if spec.login and adapter.login_files:
        warnings.append(
            f"The login of {adapter.program} cannot be kept outside the sandbox, because it renews that "
            f"itself. All that runs there can read it. The gateway can keep {' or '.join(adapter.keys)}."
        )
    return warnings
