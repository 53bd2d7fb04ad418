"""The built-in agent's system prompt."""

from __future__ import annotations

import asyncio

from ...sandboxes.service.handle import SandboxHandle

_LONGEST_FILE = 64 * 1024

_ROLE = """\
You are a coding agent, working unattended in a sandbox. {questions}, and carry the task through. \
Look before you change, check your work, and end with a short, truthful account of what you did and what is \
left.

The working directory is {workdir}. Your tools all work on the same files."""

_ALONE = "Nobody can answer a question, so decide for yourself"
_MAY_ASK = "Use the tool `ask` for what only the user can decide, decide the rest for yourself"

_VIRTUAL = """\
This sandbox is virtual: its bash is emulated, and no real program runs in it. It has no network, git, \
package manager, compiler or interpreter (no python, node or npm), so you cannot build or run tests: say so \
instead of claiming that you did. Beside bash's builtins, these are all of its commands: {commands}."""

_HOST = (
    "This sandbox is not isolated: commands run on the user's own machine. Stay within the working directory."
)
_ISOLATED = "This sandbox is isolated from the user's machine, and has only the programs that it came with."


async def system_prompt(handle: SandboxHandle, extra: str | None, may_ask: bool) -> str:
    sandbox = handle.entry.sandbox
    role = _ROLE.format(workdir=sandbox.workdir, questions=_MAY_ASK if may_ask else _ALONE)
    parts = [role, await _limits(handle)]
    if sandbox.branch:
        parts.append(f"You are on the git branch {sandbox.branch}. Commit your work to it, and stay on it.")
    parts += [await _project_instructions(handle), extra or ""]
    return "\n\n".join(filter(None, parts))


async def _limits(handle: SandboxHandle) -> str:
    if handle.virtual:
        return _VIRTUAL.format(commands=" ".join(await asyncio.to_thread(_virtual_commands)))
    processes = handle.entry.sandbox.processes
    if processes is not None and not processes.isolated:
        return _HOST
    return _ISOLATED + " It has no network." * (handle.entry.params.options.get("network") == "none")


def _virtual_commands() -> list[str]:
    from codework_shell.commands.registry import names_by_group

    return sorted(name for names in names_by_group().values() for name in names)


async def _project_instructions(handle: SandboxHandle) -> str:
    try:
        data, size = await handle.files.read("AGENTS.md", 0, _LONGEST_FILE)
    except OSError:
        return ""
    rest = "\n[It goes on: read the rest.]" * (size > len(data))
    text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")
    return (
        f"The project's AGENTS.md follows. A folder that you work in may have one of its own.\n\n{text}{rest}"
    )
