"""A team's daemon with TLS and pods behind it, and two users who share no network namespace and no file."""

import json
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest

from tests.rigs.cluster import API, IMAGE, Namespace
from tests.rigs.engines import wait_until
from tests.rigs.machines import machine

ADDRESSES = {"daemon": "10.200.0.50", "alice": "10.200.0.51", "bob": "10.200.0.52"}
URL = f"https://{ADDRESSES['daemon']}:7433"
AGENT = "cat - .env >>said; git add said; git commit -qm Said"
WHERE = f"--server {URL} -d kubernetes -o image={IMAGE} --branch x"
RUN = f"cd shop; codework run {WHERE} --command '{AGENT}'"
PROGRAM = f"""
import os
import codework_client as codework
result = codework.run_blocking(
    prompt_file="task.md", copy_to_worktree=[".env"], branch="x", cwd=os.getcwd(), check=True,
    sandbox=codework.kubernetes(image={IMAGE!r}), agent=codework.command({AGENT!r}),
)
print(result.commits[0].sha)
"""


@pytest.fixture
def team(cluster, tmp_path):
    with ExitStack() as stack:
        host, *laptops = [
            stack.enter_context(machine(cluster, each, tmp_path)) for each in ADDRESSES.values()
        ]
        host.env |= Namespace(cluster).write_kubeconfig(host.files / "kubeconfig", API)
        host.env["KUBECONFIG"] = str(tmp_path / "kubeconfig")
        host.run(
            "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -out cert -keyout key "
            f"-subj /CN=team -addext subjectAltName=IP:{ADDRESSES['daemon']}"
        )
        serve = "exec codework serve --host 0.0.0.0 --socket ~/sock --tls-cert cert --tls-key key 2>log"
        daemon = stack.enter_context(subprocess.Popen(host.command(serve), env=host.env))
        stack.callback(daemon.terminate)
        wait_until(lambda: (host.files / ".codework/server.json").exists(), "the daemon")
        host.run(f"codework user set '*' --grant drivers=kubernetes --grant images={IMAGE}")
        for name, laptop in zip(("alice", "bob"), laptops, strict=True):
            token = json.loads(host.run(f"codework token create {name} --json"))["token"]
            shutil.copy(host.files / "cert", laptop.files)
            laptop.run(
                f"""echo {token} | codework login {URL} --cert cert
                git init -qb main shop; cd shop; echo "{name}'s task" >task.md; echo "{name}'s key" >.env
                git -c user.name=Laptop -c user.email=laptop@example.com commit -qm {name} --allow-empty"""
            )
        yield host, *laptops
        assert "Traceback" not in host.run("cat log")


def test_two_users_work_from_their_laptops(team):
    host, alice, bob = team
    detached = bob.run(f"{RUN} --prompt-file task.md --copy-to-worktree .env --detach")
    streamed = alice.run(f"{RUN} --prompt-file ~/shop/task.md --copy-to-worktree .env --json")
    first = json.loads(streamed.splitlines()[-1])
    assert alice.run("git -C shop rev-parse x") == first["commits"][0]["sha"]
    assert first["preservedWorktreePath"] is None
    assert alice.run("git -C shop log --format=%an x").split() == ["alice", "Laptop"]

    (alice.files / "program.py").write_text(PROGRAM)
    second = alice.run(f"cd shop; {sys.executable} ../program.py")
    assert alice.run("git -C shop rev-parse x x^").split() == [second, first["commits"][0]["sha"]]
    assert alice.run("git -C shop show x:said").splitlines() == ["alice's task", "alice's key"] * 2

    edit = "echo .env >>$(git rev-parse --git-path info/exclude); echo edited >.env"
    done = alice.attempt(f"cd shop; codework exec {WHERE} --copy-to-worktree .env '{edit}'")
    assert host.run(f"cat {done.stderr.split()[-1]}/.env") == "edited"

    assert bob.run("git -C shop branch --list x") == ""
    bob.run(f"cd shop; codework logs -f {detached}; codework fetch {detached}")
    assert bob.run("git -C shop show x:said").splitlines() == ["bob's task", "bob's key"]
    assert "There is no run" in bob.attempt(f"codework logs {first['runId']}").stderr
    assert "not granted" in bob.attempt(f"{RUN} --repo {first['repository']} Look").stderr

    host.run("codework user rm bob --yes")
    assert "refused the token" in bob.attempt("codework runs").stderr
    assert [each["user"] for each in json.loads(host.run("codework mirror ls --json"))["mirrors"]] == [
        "alice"
    ]
