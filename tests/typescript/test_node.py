import json
import os
import pty
import subprocess
import termios
from contextlib import ExitStack

import pytest

from tests.agents.model import Call, ModelServer, Reply, bash
from tests.agents.real_agents import agent_options
from tests.agents.steps import DONE, committing
from tests.daemons import serving
from tests.release.conftest import release  # noqa: F401
from tests.rigs.repositories import git, make_repository

from .conftest import MANUAL

NO_WORKERS = "[server]\nworkers = 0\n"
"""Such a daemon starts in half the time."""
SMALL_REQUESTS = "[limits]\nrequest_bytes = 1048576\n"


@pytest.fixture(scope="module")
def daemon():
    with serving(config=NO_WORKERS + SMALL_REQUESTS) as running:
        yield running


@pytest.fixture
def repository(tmp_path):
    return make_repository(tmp_path / "repository")


def server_of(daemon, transport):
    return {"http": daemon.url, "websocket": f"ws{daemon.url[4:]}", "unix": daemon.socket}[transport]


def test_it_is_formatted_and_depends_on_nothing(npm_project):
    npm_project.tool("prettier", "--check", "src", cwd=npm_project.package)
    assert [each.name for each in (npm_project.folder / "node_modules").glob("[!.]*")] == ["codework-client"]


@pytest.mark.parametrize("transport", ["http", "unix"])
def test_a_listening_daemon(npm_project, daemon, transport):
    """The unix socket carries a WebSocket."""
    assert int(npm_project.run("in-node", "everywhere", server_of(daemon, transport), daemon=daemon)) > 0


def test_an_embedded_daemon(npm_project, new_daemon):
    alone = new_daemon(config=SMALL_REQUESTS)
    assert int(npm_project.run("in-node", "everywhere", daemon=alone)) > 0
    assert npm_project.run("in-node", "forgetting", daemon=alone) == "done\n"


def test_finding_a_daemon(npm_project, new_daemon, daemon, tmp_path):
    def connecting(*server, on, **env):
        return npm_project.run("in-node", "connecting", *server, daemon=on, **env).strip()

    other = new_daemon()
    assert connecting(on=daemon, PATH=str(tmp_path)) == "listening"
    assert "Put `codework` on PATH" in connecting(on=other, PATH=str(tmp_path))
    assert connecting(on=other, CODEWORK_SERVER=daemon.url, CODEWORK_TOKEN=daemon.token) == "listening"
    for transport in ("http", "websocket"):
        assert connecting(server_of(daemon, transport), on=other).startswith("Unauthorized: The token")
    assert connecting(tmp_path / "absent", on=other).startswith("ConnectionFailed: Cannot reach")
    assert "must be a URL" in connecting("ftp://localhost", on=other)
    assert other.cli("login", daemon.url, input=daemon.token).returncode == 0
    assert connecting(on=other) == "listening"


def test_tls_with_the_certificate_of_the_home(npm_project, new_daemon, tmp_path):
    make = "openssl req -x509 -nodes -newkey ed25519 -subj /CN=test -out cert -keyout key"
    subprocess.run(make.split(), cwd=tmp_path, env={"PATH": os.defpath}, check=True, capture_output=True)
    secure = new_daemon(config=NO_WORKERS).start(
        "--tls-cert", tmp_path / "cert", "--tls-key", tmp_path / "key"
    )
    found = json.loads((secure.home / "server.json").read_text())
    (secure.home / "server.json").write_text(json.dumps(found | {"socket": None}))
    assert npm_project.run("in-node", "connecting", daemon=secure) == "listening\n"
    assert "self-signed" in npm_project.run("in-node", "connecting", secure.url, daemon=secure)
    secure.kill()
    assert npm_project.run("in-node", "connecting", daemon=secure) == "embedded\n"


def test_branches(npm_project, daemon, repository, tmp_path):
    git(tmp_path, "init", "-q", "--bare", "remote")
    git(repository, "remote", "add", "origin", tmp_path / "remote")
    assert npm_project.run("in-node", "branches", daemon=daemon, cwd=repository) == "merged\n"
    assert {"one", "two"} < set(git(repository, "ls-files").split())


def test_a_backlog(npm_project, daemon, repository):
    assert npm_project.run("in-node", "backlog", daemon=daemon, cwd=repository) == "merged,merged\n"
    assert {"one", "two"} < set(git(repository, "ls-files").split())


def test_answering_resuming_and_forking(npm_project, new_daemon, model):
    model.script(Reply(calls=[Call("ask", {"question": "Colour?"})]), Reply("A"), Reply("B"), Reply("C"))
    assert npm_project.run("in-node", "conversations", daemon=new_daemon(env=model.env)) == "false,true\n"
    assert "Blue" in model.requests[-1].text and "Aside" not in model.requests[-1].text


def test_a_restart_of_the_daemon(npm_project, new_daemon):
    own, pipe = new_daemon(config=NO_WORKERS).start(), subprocess.PIPE
    with ExitStack() as stack:
        nodes = []
        for program, transport in (("restarting", "http"), ("restarting", "websocket"), ("blocking", "unix")):
            command = npm_project.command("in-node", program, server_of(own, transport))
            node = subprocess.Popen(command, env=own.env, cwd=own.folder, stdin=pipe, stdout=pipe, text=True)
            nodes.append(stack.enter_context(node))
            stack.callback(node.kill)
        assert [node.stdout.readline() for node in nodes] == ["restart\n"] * 3
        own.kill()
        own.start()
        printed = [node.communicate("\n")[0].strip() for node in nodes]
    assert printed == ["before after", "before after", "running"]


def test_an_older_daemon(npm_project, new_daemon, release):  # noqa: F811
    older = new_daemon().start(command=[release.codework])
    assert npm_project.run("in-node", "older", daemon=older) == "7000000\n"


def test_a_terminal(npm_project, daemon, repository):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (31, 97))
    command, shown = npm_project.command("in-node", "terminal"), b""
    with subprocess.Popen(command, env=daemon.env, cwd=repository, stdin=theirs, stdout=theirs) as node:
        try:
            os.write(ours, b"stty size; git commit -q --allow-empty -m typed; exit 7\n")
            while b"raw " not in shown or not shown.endswith(b"\n"):
                shown += os.read(ours, 4096)
            assert node.wait() == 0
        finally:
            node.kill()
            os.close(ours)
            os.close(theirs)
    assert b"31 97" in shown and b"ended 7 typed raw false" in shown


@pytest.mark.parametrize("number", [number for number, block in enumerate(MANUAL) if not block[1]])
def test_the_manual(npm_project, daemon, number):
    assert npm_project.run(f"manual-{number}", daemon=daemon)


def test_implement_then_review(npm_project, agent_clis, new_daemon, docker_engine, repository, tmp_path):
    npm = tmp_path / "npm"  # The image has no npm, and the container no registry.
    npm.write_text('#!/bin/sh\necho "$1" >>/tmp/npm-calls; cat /tmp/npm-calls\n')
    npm.chmod(0o755)
    with ModelServer(docker_engine.listen()) as model:
        options = agent_options(docker_engine)
        options["mounts"].append(f"{npm}:/usr/bin/npm:ro")
        options["env"] |= model.env
        model.script(
            *(Reply(calls=[bash(committing("fix"))]), Reply(DONE)),
            *(Reply(calls=[bash(committing("polish"))]), Reply("Good.")),
        )
        alone = new_daemon(env=docker_engine.env)
        printed = npm_project.run(
            "in-node", "implementThenReview", json.dumps(options), daemon=alone, cwd=repository
        )
    assert printed == "implemented: [ 'fix' ]\ntests: passed\nreviewed: [ 'polish' ]\nmain\n"
    assert "install\ntest\n" in model.requests[2].text
    assert git(repository, "log", "--format=%s", "agent/fix-42").split() == ["polish", "fix", "Start"]
    assert (repository / "copy").read_text() == "hello\n"
