"""Containers that hold the five real CLI agents, and whose whole network is the engine's own loopback."""

import os
from pathlib import Path

import pytest

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
INSTALLED = Path(os.environ.get("CODEWORK_TEST_AGENTS") or CACHE / "codework-agents")
OFFLINE = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "OPENCODE_DISABLE_MODELS_FETCH": "1",
    "PI_OFFLINE": "1",
}


def require_installed():
    if not (INSTALLED / "installed").exists():
        pytest.skip("the agent CLIs are not installed: run tests/rigs/agents.sh")


@pytest.fixture(scope="session")
def agent_clis():
    require_installed()


def agent_options(engine):
    require_installed()
    return engine.options(
        image=engine.image("node", programs=["node"]),
        network="host",
        mounts=[{"hostPath": str(INSTALLED), "sandboxPath": "/opt/agents", "readOnly": True}],
        env={**OFFLINE, "PATH": "/opt/agents/bin:/usr/bin"},
    )
