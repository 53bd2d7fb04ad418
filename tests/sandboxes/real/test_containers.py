import asyncio
import os
import tarfile
from pathlib import Path

import pytest

from codework_client import DriverChoice, errors
from tests.rigs.repositories import git

from ..contract import output, started
from .choices import containers, hooks

pytestmark = containers

KILL_RELAYS = "kill $(ps -o pid= -C cat); sleep .2"


async def test_the_user_has_no_capabilities(create):
    status = await output(await create(), "grep -E 'CapEff|CapBnd|NoNewPrivs' /proc/self/status")
    assert status.split()[1::2] == ["0" * 16, "0" * 16, "1"]


@pytest.mark.parametrize("user", ["agent", "4321:4321"])
async def test_any_user_can_work(create, repository, user):
    install = {"command": "touch /usr/bin/tool made; chown 5:5 /usr/bin/tool", "sudo": True}
    sandbox = await create(options={"user": user}, hooks=hooks(install))
    script = """set -e; whoami >&2; touch ~/x; echo 1 >> made; git add made; git commit -qm Made; touch dirty
        stat -c %u /usr/bin/tool; grep CapEff /proc/self/status"""
    assert await output(sandbox, script) == f"5\nCapEff:\t{'0' * 16}\n"
    assert git(sandbox.worktree_path, "log", "-1", "--format=%s") == "Made"
    kept = Path((await sandbox.close()).preserved_worktree_path)
    assert {each.lstat().st_uid for each in kept.rglob("*")} == {os.geteuid()}


async def test_mounts_and_limits(create, setup, daemon, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/file").write_text("shared\n")
    mounts = [
        {"hostPath": str(tmp_path / "data"), "sandboxPath": "vendor/data", "readOnly": True},
        f"{tmp_path}/data:~/.cache/data:z",
    ]
    options = {"mounts": mounts, "cpus": 1.5, "memoryBytes": 64 << 20, "pids": 200}
    sandbox = await create(options=options)
    assert await output(sandbox, "cat vendor/data/file; touch ~/.cache/data/new ~/.cache/own") == "shared\n"
    assert "Read-only" in (await sandbox.exec("touch vendor/data/x")).stderr
    [container] = setup.containers(daemon)
    limits = setup.engine.api.inspect_container(container)["HostConfig"]
    assert (limits["CpuQuota"], limits["PidsLimit"]) == (150_000, 200)
    result = await sandbox.exec("head -c 500M /dev/zero | tail")
    assert result.exit_code == 137 and "out of memory" in result.notices[0]
    assert (await sandbox.close()).preserved_worktree_path is None
    assert sorted(each.name for each in (tmp_path / "data").iterdir()) == ["file", "new"]


async def test_ports_are_published_on_loopback(create, setup, daemon):
    sandbox = await create(options={"network": setup.engine.bridge(), "ports": [9418]})
    serve = "git daemon --detach --export-all; until (: </dev/tcp/127.0.0.1/9418); do sleep .05; done"
    for _ in ("at first", "after a stop"):
        await output(sandbox, serve)
        address = (await sandbox.refresh()).ports["9418"]
        assert address.startswith("127.0.0.1:")
        with setup.engine.connect(address) as connection:
            connection.sendall(b"0022git-upload-pack /codework/git\0")
            assert b"refs/heads/agent/work" in connection.recv(1000)
        await asyncio.to_thread(setup.engine.api.kill, *setup.containers(daemon))


async def test_no_variable_is_in_the_containers_settings(create, setup, daemon):
    await create(env={"KEY": "hunter2"})
    assert "hunter2" not in str(setup.engine.api.inspect_container(*setup.containers(daemon)))


async def test_a_missing_image(create, repository):
    with pytest.raises(errors.ImageUnavailable, match="localhost/absent is not on"):
        await create(options={"image": "localhost/absent"})
    assert git(repository, "branch", "--list", "agent/*") == ""


async def test_an_image_without_what_is_needed(create, setup, daemon, tmp_path):
    with tarfile.open(tmp_path / "empty.tar", "w") as archive:
        archive.add(__file__, "file")
    setup.engine.api.import_image_from_file(str(tmp_path / "empty.tar"), "localhost/codework-test-empty")
    with pytest.raises(errors.SandboxFailed, match="needs bash"):
        await create(options={"image": "localhost/codework-test-empty"})
    assert setup.containers(daemon) == []


async def test_no_engine(new_daemon, setup, repository):
    async with new_daemon(env=setup.without_engine).start().connect() as client:
        with pytest.raises(errors.DriverUnavailable, match=r"cannot be reached at unix://.*/no-engine"):
            await client.create_sandbox(sandbox=DriverChoice(setup.driver, {}), branch="b", cwd=repository)


async def test_a_container_that_dies_says_so_and_starts_again(create, setup, daemon):
    sandbox = await create()
    session = await sandbox.session()
    await output(session, "touch /usr/installed; X=kept")
    running = await started(sandbox, "echo; sleep 100")
    await asyncio.to_thread(setup.engine.api.kill, *setup.containers(daemon))
    with pytest.raises(errors.SandboxFailed, match="container died"):
        await running
    assert (await sandbox.refresh()).state == "stopped"
    result = await session.exec("ls /usr/installed; echo $X")
    assert result.stdout == "/usr/installed\nkept\n" and "started again" in result.notices[0]
    await asyncio.to_thread(setup.engine.api.stop, *setup.containers(daemon))
    assert await output(sandbox, "echo back") == "back\n"


async def test_a_container_that_was_removed_loses_no_work(create, setup, daemon, repository):
    sandbox = await create()
    await output(sandbox, "git switch -qc side; git commit -q --allow-empty -m Side; touch dirty")
    await asyncio.to_thread(setup.engine.api.remove_container, *setup.containers(daemon), force=True)
    with pytest.raises(errors.SandboxFailed, match="was removed"):
        await sandbox.exec("true")
    closed = await sandbox.close()
    assert Path(closed.preserved_worktree_path, "dirty").exists()
    assert git(repository, "log", "-1", "--format=%s", closed.saved_refs[0]) == "Side"
    assert setup.containers(daemon) == []


async def test_the_sandbox_survives_its_own_commands(create):
    sandbox = await create()
    for script in (
        "rm -rf /tmp/* /tmp/.[!.]*",
        "kill -9 $PPID; exit 1",
        "kill -9 0",
        KILL_RELAYS,
        "exec 1>&- 2>&-",
    ):
        await sandbox.exec(script, timeout_ms=3000)
        assert await output(sandbox, "cat", stdin="fine") == "fine"


async def test_a_fork_can_keep_what_was_installed(create, setup):
    source = await create(options={"user": "4321"}, hooks=hooks({"command": "touch /tool", "sudo": True}))
    await output(source, "mkdir node_modules; touch node_modules/m ~/.own")
    look = "ls -d /tool node_modules/m ~/.own 2>/dev/null | wc -l"
    async with await source.fork() as plain, await source.fork(keep_installed=True) as full:
        assert [await output(plain, look), await output(full, look)] == ["0\n", "3\n"]
    assert setup.engine.api.images("localhost/codework-fork") == []


def stand_in_for_node(engine, folder):
    """Under the name that `codework init` builds on. Its user is real, and its installers only take notes."""
    texts = {
        "/etc/passwd": "root:x:0:0::/root:/bin/bash\nnode:x:1000:1000::/home/node:/bin/bash\n",
        "/etc/group": "root:x:0:\nnode:x:1000:\n",
        "/home/node/.profile": "",
        **dict.fromkeys(("/usr/bin/apt-get", "/usr/bin/npm"), '#!/bin/sh\necho "$*" >> /installed\n'),
    }
    files = {inside: folder / inside.replace("/", "-") for inside in texts}
    for inside, path in files.items():
        path.write_text(texts[inside])
        path.chmod(0o755)
    image = engine.image("stand-in", ["/usr/sbin/usermod", "/usr/sbin/groupmod"], files)
    engine.api.tag(image, "docker.io/library/node", "22-bookworm")


async def test_build(daemon, setup, repository, client, tmp_path):
    stand_in_for_node(setup.engine, tmp_path)
    assert daemon.cli("init", "--agent", "codex", cwd=repository).returncode == 0
    (repository / ".codework/.env").write_text("KEY=hunter2\n")
    dockerfile = repository / ".codework/Dockerfile"
    dockerfile.write_text(dockerfile.read_text() + "COPY . /context\n")
    built = daemon.cli("image", "build", "--driver", setup.driver, cwd=repository)
    assert built.stdout == "codework:my-r-po\n" and "COPY" in built.stderr, built
    choice = DriverChoice(setup.driver, {"network": "none"})
    async with await client.create_sandbox(sandbox=choice, branch="b", cwd=repository) as sandbox:
        said = await output(sandbox, "ls /context/.env* /context/p*.md; id -u agent; grep -o @.* /installed")
        assert said.split() == ["/context/.env.example", "/context/prompt.md", "0", "@openai/codex"]
    dockerfile.write_text(f"FROM {setup.engine.image()}\nCOPY absent /\n")
    failed = daemon.cli("image", "build", "--driver", setup.driver, cwd=repository)
    assert failed.returncode == 1 and "absent" in failed.stderr.partition("failed")[2]
