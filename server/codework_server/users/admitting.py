"""Judges every create, whichever call it comes from."""

from __future__ import annotations

from codework_protocol.errors import Forbidden
from codework_protocol.sandboxes import CreateSandbox

from ..principal import current
from .vetting import vet_create


def admit_create(params: CreateSandbox) -> CreateSandbox:
    principal = current()
    if principal.held_to is not None:
        raise Forbidden("This token is held to one sandbox, so it cannot make another.")
    return params if principal.admin else vet_create(params, principal)
