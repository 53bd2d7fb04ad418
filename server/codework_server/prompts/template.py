"""Fills a prompt file in. It is split up before any value is put in, so a value cannot add a command."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Mapping

from codework_protocol.errors import InvalidParams

from ..agents.failures import RunFailure
from ..sandboxes.service.handle import SandboxHandle
from .binding import KEY, bind

BUILT_IN_KEYS = ("SOURCE_BRANCH", "TARGET_BRANCH")

_COMMAND_OR_CODE = re.compile(r"!`(?P<command>[^`]+)`|(?<!`)(?P<ticks>`+)[^`\n]+(?<!\s!)(?P=ticks)(?!`)")
"""Markdown's inline code is matched too, so that the end of `println!` does not start a command."""


def as_text(arguments: Mapping[str, str | float | bool]) -> dict[str, str]:
    return {
        key: str(value).lower() if isinstance(value, bool) else str(value) for key, value in arguments.items()
    }


def check(template: str, values: Mapping[str, str], has_branch: bool) -> list[str]:
    """Refuses arguments that do not fit the template. Returns warnings."""
    used = dict.fromkeys(KEY.findall(template))
    built_in = BUILT_IN_KEYS if has_branch else ()
    if given := [key for key in built_in if key in values]:
        raise InvalidParams(f"{given[0]} is built in, and cannot be set in `promptArgs`.")
    if missing := [key for key in used if key not in values and key not in built_in]:
        why = " This sandbox has no branch." if set(missing) & set(BUILT_IN_KEYS) else ""
        names = ", ".join(f"{{{{{key}}}}}" for key in missing)
        raise InvalidParams(f"The prompt file uses {names}, which `promptArgs` lacks.{why}")
    if odd := [key for key in values if key not in used and f"{{{{{key}}}}}" in template]:
        raise InvalidParams(f"{odd[0]!r} cannot be a key. Use letters, digits and _, and no digit first.")
    for command in _split(template)[1::2]:
        bind(command, {**dict.fromkeys(built_in, "0"), **values})
    return [f"The prompt argument {key} is unused." for key in values if key not in used]


async def render(template: str, values: Mapping[str, str], handle: SandboxHandle) -> str:
    if missing := [key for key in KEY.findall(template) if key not in values]:
        raise RunFailure("prompt_failed", f"{{{{{missing[0]}}}}} has no value: there is no such branch.")
    parts = _split(template)
    for index, part in enumerate(parts):
        if index % 2:
            parts[index] = await _expand(part, values, handle)
        else:
            parts[index] = KEY.sub(lambda match: values[match[1]], part)
    return "".join(parts)


def _split(template: str) -> list[str]:
    """Text and commands in turn, with text first and last."""
    parts, done = [], 0
    for match in _COMMAND_OR_CODE.finditer(template):
        if match["command"]:
            parts += [template[done : match.start()], match["command"]]
            done = match.end()
    return [*parts, template[done:]]


async def _expand(command: str, values: Mapping[str, str], handle: SandboxHandle) -> str:
    script, env = await asyncio.to_thread(bind, command, values)
    outcome = await handle.exec(script, env=env)
    if outcome.exit_code:
        how = "timed out" if outcome.timed_out else f"exited with {outcome.exit_code}"
        said = (outcome.stderr or outcome.stdout)[-2000:].decode(errors="replace").strip()
        raise RunFailure("prompt_failed", f"The prompt's command `{command}` {how}. {said}".strip())
    if outcome.truncated:
        raise RunFailure("prompt_failed", f"The prompt's command `{command}` wrote more than outputBytes.")
    return outcome.stdout.decode(errors="replace").rstrip("\n")
