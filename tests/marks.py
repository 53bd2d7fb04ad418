"""Marks that say what a test needs. Most follow from its fixtures, so a new test gets them by itself."""

import pytest

MARKS = {
    "engine": "needs a private Docker or Podman engine, and so root",
    "cluster": "needs a private Kubernetes cluster, and so root",
    "browser": "needs Chromium",
    "agent_cli": "needs the real agent CLIs",
    "root": "needs root for another reason",
    "toolchain": "checks data or packaging with other programs: real bash, npm, pip",
    "slow": "starts a daemon, a bridge or a worktree of its own, or takes more than about half a second",
}
BY_FIXTURE = {
    "engine": "engine",
    "docker_engine": "engine",
    "podman_engine": "engine",
    "cluster": "cluster",
    "browser": "browser",
    "agent_clis": "agent_cli",
    "release": "toolchain",
    "npm_project": "toolchain",
    "framework": "toolchain",
    "new_daemon": "slow",
    "repository": "slow",
    "host": "slow",
    "editor": "slow",
}
BY_FIXTURE_PARAMETER = {"jail": "toolchain", "docker": "engine", "podman": "engine", "kubernetes": "cluster"}
"""A fixture that takes a driver's name asks for its rig only when it runs, too late for a mark."""


def pytest_configure(config):
    for name, meaning in MARKS.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")


def pytest_itemcollected(item):
    marks = {BY_FIXTURE.get(name) for name in item.fixturenames}
    marks |= {BY_FIXTURE_PARAMETER.get(value) for value in _names_given(item)}
    for name in marks - {None}:
        item.add_marker(getattr(pytest.mark, name))


def _names_given(item):
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    return [value for value in parameters if isinstance(value, str)]
