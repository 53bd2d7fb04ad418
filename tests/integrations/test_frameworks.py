"""Runs each file of `suites/` in its framework's own environment, against a real daemon."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
# Inspect's checks need only a name that the container knows.
ADDUSER = """#!/bin/bash
[ "$1" = --help ] || echo "${!#}:x:1234:1234::/tmp:/bin/sh" >>/etc/passwd
"""
USERDEL = """#!/bin/bash
others=$(grep -v "^${!#}:" /etc/passwd) && echo "$others" >/etc/passwd
"""


@pytest.fixture(scope="session", params=["deepagents", "pydantic_ai", "openai_agents", "inspect_ai"])
def framework(request):
    """Its module's name, and the Python that has it."""
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    python = subprocess.check_output(
        [HERE.parent / "rigs/frameworks.sh", request.param], env={**os.environ, "PATH": path}, text=True
    )
    return request.param, python.strip()


def run_suite(framework, daemon, folder, driver, options):
    name, python = framework
    command = [python, "-m", "pytest", "-q", "--tb=short", "-rsxX", f"--basetemp={folder}/tmp"]
    command += ["--noconftest", "-c", HERE / "suites/pytest.ini", HERE / f"suites/{name}_suite.py"]
    env = {**daemon.env, "TARGET": json.dumps([driver, options]), "OPENAI_AGENTS_DISABLE_TRACING": "1"}
    done = subprocess.run(
        command, env=env, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    print(done.stdout, done.stderr)
    assert done.returncode == 0 and "SKIPPED" not in done.stdout
    assert json.loads(daemon.cli("sandbox", "list", "--json").stdout) == {"sandboxes": []}
    assert "Traceback" not in daemon.log()


def test_on_memory(framework, new_daemon, tmp_path):
    run_suite(framework, new_daemon().start(), tmp_path, "memory", {})


def test_on_docker(framework, new_daemon, docker_engine, tmp_path):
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
    run_suite(framework, new_daemon(env=docker_engine.env).start(), tmp_path, "docker", options)
