"""The real Claude Code CLI as the MCP host, where loopback is the whole network."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.agents.real_agents import INSTALLED
from tests.rigs.repositories import git

from .advice import follow

ROOT = Path(__file__).parents[2]
ISOLATED = ["unshare", "--map-root-user", "--net", "--"]


def test_claude_code_works_in_the_sandbox(agent_clis, new_daemon, project):
    if not (shutil.which("unshare") and shutil.which("ip")) or subprocess.run([*ISOLATED, "true"]).returncode:
        pytest.skip("a network namespace cannot be made here")
    daemon = new_daemon()
    done = subprocess.run(
        [*ISOLATED, sys.executable, "-m", "tests.bridges.claude_host", INSTALLED / "bin/claude"],
        env={**daemon.env, "PATH": f"{daemon.env['PATH']}:/usr/sbin:/sbin", "PYTHONPATH": str(ROOT)},
        cwd=project,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert seen["said"] == "Finished.\n"
    assert "mcp__codework__restore" in seen["asked"] and "these are all of its commands" in seen["asked"]
    for text in ("its bash is emulated", "42 answers", "python3: command not found", "+print('new')"):
        assert text in seen["asked"]
    assert git(project, "status", "--short") == ""
    follow(seen["asked"], "Apply them with", daemon)
    assert (project / "src/app.py").read_text() == "print('new')\n"
