"""Runs each file of `suites/` in its framework's own environment, against a real daemon."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.daemons import serving

HERE = Path(__file__).parent
# Inspect's checks need only a name that the container knows.
ADDUSER = """#!/bin/bash
[ "$1" = --help ] || echo "${!#}:x:1234:1234::/tmp:/bin/sh" >>/etc/passwd
"""
USERDEL = """#!/bin/bash
others=$(grep -v "^${!#}:" /etc/passwd) && echo "$others" >/etc/passwd
"""


@pytest.fixture(scope="module", params=["deepagents", "pydantic_ai", "openai_agents", "inspect_ai"])
def framework(request):
    """Its module's name, and the Python that has it."""
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    python = subprocess.check_output(
        [HERE.parent / "rigs/frameworks.sh", request.param], env={**os.environ, "PATH": path}, text=True
    )
    return request.param, python.strip()


@pytest.fixture(scope="module")
def docker_daemon(docker_engine):
    with serving(env=docker_engine.env, config="[server]\nworkers = 0\n") as running:
        yield running


@pytest.fixture(scope="module")
def memory_daemon():
    with serving() as running:
        yield running


async def run_suite(framework, daemon, folder, driver, options):
    name, python = framework
    plugin = "pytest_asyncio.plugin" if name == "deepagents" else "anyio.pytest_plugin"
    command = [
        python,
        "-m",
        "pytest",
        "-q",
        "--tb=short",
        "-rsxX",
        "--durations=5",
        f"--basetemp={folder}/tmp",
    ]
    command += [
        "--noconftest",
        "-p",
        plugin,
        "-c",
        HERE / "suites/pytest.ini",
        HERE / f"suites/{name}_suite.py",
    ]
    env = {**daemon.env, "TARGET": json.dumps([driver, options]), "OPENAI_AGENTS_DISABLE_TRACING": "1"}
    done = subprocess.run(
        command, env=env, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    print(done.stdout, done.stderr)
    assert done.returncode == 0 and "SKIPPED" not in done.stdout
    async with daemon.connect() as client:
        assert await client.sandboxes() == []


async def test_on_memory(framework, memory_daemon, tmp_path):
    await run_suite(framework, memory_daemon, tmp_path, "memory", {})


async def test_on_docker(framework, docker_daemon, docker_engine, tmp_path):
    python = Path("/usr/bin/python3").resolve()
    files = {"/usr/bin/python": python, f"/usr/lib/{python.name}": f"/usr/lib/{python.name}"}
    # Inspect installs its editor in /var/tmp, for the system that os-release names.
    (tmp_path / "empty").mkdir()
    (tmp_path / "empty").chmod(0o1777)
    files |= {"/etc/os-release": "/etc/os-release", "/var/tmp": tmp_path / "empty"}
    for name, script in {"adduser": ADDUSER, "userdel": USERDEL}.items():
        (tmp_path / name).write_text(script)
        (tmp_path / name).chmod(0o755)
        files[f"/usr/bin/{name}"] = tmp_path / name
    image = docker_engine.image("adapters", ["python3"], files)
    options = docker_engine.options(image=image, user="1000:1000")
    await run_suite(framework, docker_daemon, tmp_path, "docker", options)
