"""The files that `codework init` writes."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli_w

from codework_protocol.projects import PROJECT_FORMAT

from .agents import AGENTS
from .devcontainer import DevContainer
from .dockerfile import dockerfile_text
from .ecosystems import NODE_IMAGE, Ecosystem, find_ecosystems, make_check

SETUP_TIMEOUT_MS = 15 * 60 * 1000

PROJECT_HEADER = """\
# This repository's defaults for codework. Commit it. Flags override it, and --no-project ignores it.
# [sandbox] takes the params of sandbox.create, [agent] and [run] those of run.start.
# With [sandbox.egress], a sandbox reaches only its hosts. Name more with allow = ["example.com"].

"""

PROMPT = """\
You are on the branch {{SOURCE_BRANCH}}. Its latest commits:

!`git log --oneline -10`

Read the README and the code that changed most recently. Find one behaviour there that no test covers.
Add a test for it in the style of the others. If the test shows a bug, fix that too. Change nothing else.

%sCommit your work, and then say <promise>COMPLETE</promise>.
"""

BACKLOG = """\
# Tasks

- Follow the README's instructions for installing and testing, and correct those that are wrong.
- Find a function with several branches and no test, and add tests for it.
- Find an error message that does not say what to do about it, and improve it.
"""

ENV_EXAMPLE = """\
# Copy this to .env, which git ignores. Every sandbox of this repository gets these variables.
# An empty value takes the daemon's. Nothing else of the daemon's environment goes in, except its proxy.
"""


@dataclass(frozen=True, slots=True)
class Starter:
    root: Path
    agent: str
    driver: str
    base: str | None
    """The image that the user named."""
    devcontainer: DevContainer | None

    @property
    def has_image(self) -> bool:
        return self.driver in ("docker", "podman")

    @property
    def ecosystems(self) -> list[Ecosystem]:
        """For an image: the first, whose image is used, and Node, which goes into any."""
        found = list(find_ecosystems(self.root))
        if not self.has_image:
            return found
        return found[:1] + [each for each in found[1:] if each.image == NODE_IMAGE]

    @property
    def setup(self) -> list[str]:
        return (self.devcontainer and self.devcontainer.setup) or [each.setup for each in self.ecosystems]

    @property
    def check(self) -> str | None:
        return " && ".join(filter(None, (each.check for each in self.ecosystems))) or make_check(self.root)

    def files(self) -> dict[str, str]:
        keys = dict.fromkeys(
            [*AGENTS[self.agent].keys, *(self.devcontainer.passed if self.devcontainer else [])]
        )
        return {
            "project.toml": PROJECT_HEADER + tomli_w.dumps(self._project()),
            "Dockerfile": self._dockerfile(),
            "prompt.md": PROMPT % (f"Make sure that `{self.check}` passes. " if self.check else ""),
            "tasks.md": BACKLOG,
            ".env.example": ENV_EXAMPLE + "".join(f"{key}=\n" for key in keys),
            ".gitignore": ".env\nlogs/\nstate/\nworktrees/\n",
        }

    def _dockerfile(self) -> str:
        dev, found, package = (
            self.devcontainer or DevContainer(""),
            self.ecosystems,
            AGENTS[self.agent].package,
        )
        usual = found[0].image if found else NODE_IMAGE
        image = self.base or (None if dev.dockerfile else dev.image or usual)
        needs_node = image != NODE_IMAGE and bool(package or any(each.image == NODE_IMAGE for each in found))
        # Another base need not have what installs them, except for npm.
        tools = [each.tools for each in found if each.tools and each.image in (image, NODE_IMAGE)]
        base = f"FROM {image}" if image else dev.dockerfile or ""
        return dockerfile_text(base, package, needs_node, tools, dev.image_env)

    def _project(self) -> dict[str, Any]:
        dev, found = self.devcontainer or DevContainer(""), self.ecosystems
        presets = dict.fromkeys([*AGENTS[self.agent].presets, *(each.preset for each in found)])
        sandbox: dict[str, Any] = {
            "driver": self.driver,
            "env": dev.env,
            "egress": {"presets": list(presets)} if self.driver != "local" else None,
        }
        if self.setup:
            hooks = [{"command": command, "timeout_ms": SETUP_TIMEOUT_MS} for command in self.setup]
            files = [name for each in found for name in each.files]
            files += [dev.path.partition("/")[0]] if dev.setup else []
            sandbox |= {"hooks": {"sandbox": {"on_sandbox_ready": hooks}}, "setup_cache": {"files": files}}
        return _filled(
            {
                "version": PROJECT_FORMAT,
                "image": {} if self.base else _filled({"context": dev.context, "args": dev.args}),
                "sandbox": _filled(sandbox),
                "agent": {"kind": self.agent},
                "run": _filled({"prompt_file": ".codework/prompt.md", "check": self.check}),
            }
        )


def _filled(table: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if value}
