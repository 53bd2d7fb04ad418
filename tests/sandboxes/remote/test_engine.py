"""An engine on another machine."""

import subprocess
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from codework_client import DriverChoice, errors
from tests.rigs.engines import own_engine
from tests.rigs.relay import Relay
from tests.rigs.repositories import git

from ..contract import output
from ..real.choices import hooks
from ..real.merging import MergeContract
from ..real.test_close import HALF_A_REBASE
from ..real.test_commits import adding
from .transfer import TransferContract


class TestMerge(MergeContract):
    pass


class TestTransfer(TransferContract):
    pass


async def works_by_transfer(daemon, choice, repository):
    async with daemon.start().connect() as client:
        sandbox = await client.create_sandbox(sandbox=choice, branch="work", cwd=repository)
        tip = (await output(sandbox, f"{adding('a')}; cp README.md w")).strip()
        assert (sandbox.worktree_path, git(repository, "rev-parse", "work")) == (None, tip)
        assert Path((await sandbox.close()).preserved_worktree_path, "w").read_text() == "hello\n"


@contextmanager
def hidden_from(engine, folder):
    """The engine has mounts of its own, among which the folder is empty."""
    enter = ["nsenter", "--mount", "--target", str(engine.pid)]
    subprocess.run([*enter, "mount", "-t", "tmpfs", "tmpfs", folder], check=True)
    try:
        yield
    finally:
        subprocess.run([*enter, "umount", "--lazy", folder], check=True)


async def test_a_socket_that_leads_to_other_files_is_noticed(engine, new_daemon, repository):
    daemon = new_daemon(env=engine.env)
    with hidden_from(engine, daemon.home), hidden_from(engine, repository):
        await works_by_transfer(daemon, DriverChoice(engine.name, engine.options()), repository)


async def test_mounts_are_refused(create, tmp_path):
    with pytest.raises(errors.Unsupported, match="does not see this machine's files"):
        await create(options={"mounts": [f"{tmp_path}:/data"]})


async def test_another_user_and_a_hook_as_root(create):
    install = {"command": "echo tool > /usr/bin/tool; mkdir node_modules", "sudo": True}
    sandbox = await create(options={"user": "agent"}, hooks=hooks(install))
    assert await output(sandbox, "touch node_modules/m; whoami; cat /usr/bin/tool") == "agent\ntool\n"


async def test_work_goes_back_and_forth_between_near_and_far(create):
    near = {"options": {"sharedFiles": True}}
    first = await create(**near)
    await output(first, HALF_A_REBASE)
    await first.close()
    far = await create()
    await output(far, "git commit -q --allow-empty -m Far")
    await far.close()
    last = await create(**near)
    assert await output(last, "git rebase --continue >&2; git log --format=%s") == "Two\nFar\nOne\nStart\n"


async def test_an_edited_copy_comes_back(create, repository):
    (repository / ".env").write_text("A=1\n")
    near = await create(options={"sharedFiles": True}, copy_to_worktree=[".env"])
    await near.write(".env", "A=2\n")
    await near.close()
    assert Path((await (await create()).close()).preserved_worktree_path, ".env").read_text() == "A=2\n"


@pytest.mark.parametrize(("on_host", "kept"), [("hello\n", []), ("mine\n", ["mine"])])
async def test_a_file_in_the_vacant_worktree_is_kept_if_it_differs(create, repository, on_host, kept):
    sandbox = await create()
    await sandbox.write("w", "work")
    (next(repository.glob(".codework/worktrees/agent*")) / "README.md").write_text(on_host)
    closed = await sandbox.close()
    assert [git(repository, "show", f"{ref}:README.md") for ref in closed.saved_refs] == kept
    assert git(closed.preserved_worktree_path, "status", "--porcelain") == "?? w"


async def test_an_engine_behind_tls(new_daemon, setup, repository, tmp_path):
    certificate = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=engine"
    certificate += " -addext subjectAltName=IP:127.0.0.1 -out cert.pem -keyout key.pem && cp cert.pem ca.pem"
    subprocess.run(certificate, shell=True, cwd=tmp_path, check=True, capture_output=True)
    files = {"tlscacert": "ca.pem", "tlscert": "cert.pem", "tlskey": "key.pem"}
    flags = [f"--{flag}={tmp_path / name}" for flag, name in files.items()]
    with (
        own_engine("docker", "--host=tcp://127.0.0.1:2376", "--tlsverify", *flags) as engine,
        closing(Relay(lambda: engine.connect("127.0.0.1:2376"))) as relay,
    ):
        env = {"DOCKER_HOST": f"tcp://127.0.0.1:{relay.port}", "DOCKER_TLS_VERIFY": "1"}
        daemon = new_daemon(env={**env, "DOCKER_CERT_PATH": str(tmp_path)})
        await works_by_transfer(daemon, DriverChoice("docker", engine.options()), repository)


async def test_an_engine_behind_ssh(new_daemon, setup, repository, tmp_path):
    """A script stands in for ssh: it checks the login, and runs the real command here."""
    (tmp_path / "ssh").write_text(
        f"""#!/bin/bash
        [[ $* == *'-l me -p 2222 -- far docker '* ]] ||
            {{ echo 'Permission denied (publickey).' >&2; exit 255; }}
        DOCKER_HOST={setup.engine.url} exec "${{@: -3}}"
        """
    )
    (tmp_path / "ssh").chmod(0o755)
    env = {"PATH": f"{tmp_path}:/usr/bin:/bin"}
    await works_by_transfer(
        new_daemon(env={**env, "DOCKER_HOST": "ssh://me@far:2222"}), setup.choice(), repository
    )
    with pytest.raises(errors.DriverUnavailable, match=r"ssh://far \(Permission denied \(publickey"):
        await works_by_transfer(
            new_daemon(env={**env, "DOCKER_HOST": "ssh://far"}), setup.choice(), repository
        )
