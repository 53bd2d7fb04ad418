"""A repository's defaults, laid under what a caller gives."""

from __future__ import annotations

import os
import secrets
from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec

from codework_protocol.errors import Forbidden, InvalidParams
from codework_protocol.mismatch import explain_mismatch
from codework_protocol.projects import PROJECT_FILE, ProjectInfo
from codework_protocol.runs import MODEL_OPTIONS, AgentSpec, StartRun
from codework_protocol.sandboxes import BuildImage, CreateSandbox
from codework_protocol.settings import camel_case, overlay

T = TypeVar("T")
Table = Mapping[str, Any]
"""Params as on the wire. None takes a default away."""
_OF_THE_MODEL = [camel_case(name) for name in MODEL_OPTIONS]
PROMPTS = ("prompt", "promptFile")


class ProjectDefaults:
    """Each method raises `Forbidden` if a setting that `given` does not replace awaits the user's trust."""

    def __init__(self, info: ProjectInfo | None = None) -> None:
        self.info = info or ProjectInfo()

    @property
    def chooses_driver(self) -> bool:
        return "driver" in self.info.sandbox or any(
            each.key == "sandbox.driver" for each in self.info.withheld
        )

    def sandbox(self, given: Table, *, invent_branch: bool = True) -> CreateSandbox:
        info = self.info
        self._require_trust({"sandbox": given, "hostEnv": {}})
        passed = {name: os.environ[name] for name in info.host_env if name in os.environ}
        defaults = overlay(info.sandbox, {"env": passed} if passed else {})
        if overlay(defaults, given).get("options", {}).get("scratch"):
            defaults = overlay(defaults, dict.fromkeys(("branch", "baseBranch", "copyToWorktree")))
        elif info.needs_branch and invent_branch:
            defaults.setdefault("branch", f"codework/tmp-{secrets.token_hex(4)}")
        elif not invent_branch:
            defaults.pop("branch", None)
        if info.root and "cwd" not in defaults:  # It named the project, to a driver that has no repository.
            given = {**given, "cwd": None}
        return _convert(overlay(defaults, given), CreateSandbox, "sandbox")

    def agent(self, given: Table, kept: Table | None = None) -> AgentSpec:
        """A model or an argument means nothing to another kind of agent, which so gets no default.

        `kept` is the agent of the session that goes on. It lies between the defaults and what is given.
        """
        if kept and given.get("kind", "command" if given.get("command") else kept["kind"]) == kept["kind"]:
            same_model = given.get("model", kept.get("model")) == kept.get("model")
            given = {**{key: kept[key] for key in kept if same_model or key not in _OF_THE_MODEL}, **given}
        kind = self.info.agent.get("kind") or ("command" if "command" in self.info.agent else "builtin")
        if given.get("kind", "command" if given.get("command") else kind) != kind:
            return _convert(overlay({"kind": "command"}, given), AgentSpec, "agent")
        self._require_trust({"agent": given})
        return _convert(overlay({"kind": kind, **self.info.agent}, given), AgentSpec, "agent")

    def run(self, given: Table) -> StartRun:
        if any(given.get(name) is not None for name in PROMPTS):
            given = {**dict.fromkeys(PROMPTS), **given}
            if given["promptFile"] is None:
                given.setdefault("promptArgs", None)
        self._require_trust({"run": given})
        return _convert(overlay(self.info.run, given), StartRun, "run")

    def image(self, given: Table) -> BuildImage:
        self._require_trust({"image": given})
        on_podman = {"driver": "podman"} if self.info.sandbox.get("driver") == "podman" else {}
        return _convert(overlay({**on_podman, **self.info.image}, given), BuildImage, "image")

    def _require_trust(self, given: Table) -> None:
        keys = [each.key for each in self.info.withheld if _is_wanted(each.key.split("."), given)]
        if keys:
            raise Forbidden(
                f"{self.info.root}/{PROJECT_FILE} has settings that could reach this machine, and is not "
                f"trusted as it is now: {', '.join(keys)}. Read it, and then run `codework trust`. "
                "--no-project goes without it.",
                untrusted=keys,
            )


def _is_wanted(path: list[str], given: Table) -> bool:
    """Whether the key is in a table that is being used, and is not replaced."""
    if path[0] not in given:
        return False
    found: Any = given
    for name in path:
        if not isinstance(found, Mapping):
            return False
        if name not in found:
            return True
        found = found[name]
    return isinstance(found, Mapping)


def _convert(table: Table, shape: type[T], name: str) -> T:
    try:
        return msgspec.convert(table, shape)
    except msgspec.ValidationError as error:
        raise InvalidParams(f"{explain_mismatch(error, shape).replace('`$', f'`{name}')}.") from None
