"""The plugin examples of the release's manual, word for word, in today's daemon."""

import re
import tomllib

from tests.rigs.repositories import make_repository

MODULES = ["my_tools", "my_agents", "my_commands", "my_drivers"]
PARROT = """#!/bin/sh
printf '{"type": "message", "text": "%s %s"}\\n' "$(cat)" "$*"
"""


def install_examples(manual, folder):
    """As one distribution, with the entry points that the manual gives."""
    for module, code in zip(MODULES, re.findall(r"```python\n(.*?)```", manual, re.S), strict=True):
        (folder / f"{module}.py").write_text(code)
    groups = {"codework.agents": {"parrot": "my_agents:Parrot"}}
    for table in re.findall(r"```toml\n(\[project.*?)```", manual, re.S):
        groups |= tomllib.loads(table)["project"]["entry-points"]
    information = folder / "examples-1.dist-info"
    information.mkdir()
    (information / "METADATA").write_text("Metadata-Version: 2.1\nName: examples\nVersion: 1\n")
    lines = [f"[{group}]\n{name} = {to}\n" for group, points in groups.items() for name, to in points.items()]
    (information / "entry_points.txt").write_text("".join(lines))


async def test_each_example_runs(release, new_daemon, tmp_path):
    install_examples((release.source / "docs/plugins.md").read_text(), tmp_path)
    (tmp_path / "parrot").write_text(PARROT)
    (tmp_path / "parrot").chmod(0o755)
    daemon = new_daemon(env={"PYTHONPATH": str(tmp_path)})
    daemon.env["PATH"] += f":{tmp_path}"
    async with daemon.start().connect() as client:
        sandbox = await client.create_sandbox(sandbox="furnished")
        assert (await sandbox.exec("shout AGENTS.md; shout -q AGENTS.md")).stdout == "ANSWER IN FRENCH.\n"
        counted = await client.tool_call(
            sandbox_id=sandbox.id, name="count_lines", input={"path": "AGENTS.md"}
        )
        assert (counted.is_error, counted.text) == (False, "1")

        where = {"branch": "work", "cwd": make_repository(tmp_path / "repository")}
        async with await client.create_sandbox(sandbox="local", **where) as worktree:
            result = await worktree.run("Hello", agent={"kind": "parrot", "model": "grey"}, check=True)
        assert result.stdout == "Hello --json --model grey\n"
    assert "Traceback" not in daemon.log()
