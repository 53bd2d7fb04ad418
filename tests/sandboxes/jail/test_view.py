"""What a jail sees of the host, and what it refuses."""

import json
import os
import socket

import pytest

from codework_client import errors, jail
from codework_server.sandboxes.real.runtimes.jail import support
from tests.rigs.repositories import make_repository

from ..contract import output
from ..real.choices import hooks


def write(path, text="", mode=0o755):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)
    return path


async def test_it_has_the_system_and_nothing_of_the_users(create, daemon, repository, tmp_path):
    sandbox = await create()
    other = make_repository(tmp_path / "other")
    hidden = {"HOME": daemon.env["HOME"], "OWN": daemon.home, "SOCKET": daemon.socket, "OTHER": other}
    for path in (*hidden.values(), repository, "/run", "/var/lib", "/etc/shadow"):
        assert (await sandbox.exec('test -s "$P"', env={"P": str(path)})).exit_code == 1, path
    for path in ("/usr/new", "/etc/new", "/new", "/dev/new", "/codework/door/new", "/codework/objects/0/new"):
        assert "Read-only" in (await sandbox.exec(f"touch {path}")).stderr, path
    assert await output(sandbox, "touch ~/a /tmp/a /var/tmp/b /dev/shm/a; ls /tmp/[ab]") == "/tmp/a\n/tmp/b\n"
    status = await output(sandbox, "cat /proc/self/status; env; cat /proc/1/environ /proc/[0-9]*/cmdline")
    assert "CapEff:\t0000000000000000" in status and "NoNewPrivs:\t1" in status
    assert "DAEMON_ONLY" not in status and "codework serve" not in status.replace("\0", " ")
    assert await output(sandbox, "getent passwd $UID | cut -d: -f6") == await output(sandbox, "echo ~")


async def test_the_hosts_device_files_work_and_are_not_the_jails_to_change(create):
    sandbox = await create()
    await output(sandbox, "head -c1 /dev/urandom >/dev/null")
    await output(sandbox, "[[ ! -O /dev/null || $(findmnt -no VFS-OPTIONS /dev/null) == ro,* ]]")


async def test_it_has_a_network_only_if_asked(create):
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f": </dev/tcp/127.0.0.1/{server.getsockname()[1]}"
        assert "refused" in (await (await create()).exec(connect)).stderr
        await output(await create("networked", {"network": "host"}), connect)


async def test_toolchains_on_the_path_work_and_their_neighbours_are_hidden(new_daemon, repository):
    daemon = new_daemon()
    home = daemon.folder / "user"
    write(home / ".pyenv/shims/shimmed", '#!/bin/sh\nexec "$PYENV_ROOT/versions/3/bin/real"')
    write(home / ".pyenv/versions/3/bin/real", "#!/bin/sh\necho pyenv")
    write(home / ".nvm/versions/node/v1/lib/node_modules/a/cli", "#!/bin/sh\necho nvm")
    write(home / ".nvm/versions/node/v1/bin/other")
    (home / ".nvm/versions/node/v1/bin/packaged").symlink_to("../lib/node_modules/a/cli")
    write(home / ".cargo/bin/rustup", '#!/bin/sh\ncat "$RUSTUP_HOME/name"')
    write(home / ".rustup/name", "rust\n")
    venv = home / ".local/share/pipx/venvs/tool"
    write(venv / "lib/name", "pipx\n")
    write(venv / "bin/tool", f"#!{venv}/bin/python\ncat {venv}/lib/name")
    (venv / "bin/python").symlink_to(write(home / "pythons/3/bin/python", "#!/bin/sh\n. $1"))
    write(home / ".local/lib/other/file")
    (home / ".local/bin").mkdir()
    (home / ".local/bin/tool").symlink_to(venv / "bin/tool")
    (home / ".local/bin/token").symlink_to(write(home / ".ssh/key", "secret", 0o600))
    write(make_repository(home / "project") / "bin/script", "#!/bin/sh\necho script")
    secrets = [
        ".cargo/credentials.toml",
        ".local/share/keyrings/login",
        "project/lib/source",
        ".pyenv/.git/config",
        ".netrc",
    ]
    for name in secrets:
        write(home / name, "secret", 0o600)
    folders = [
        ".pyenv/shims",
        ".nvm/versions/node/v1/bin",
        ".cargo/bin",
        ".local/bin",
        "project/bin",
        "",
        "..",
    ]
    daemon.env["PATH"] = ":".join([*(str(home / each) for each in folders), ".", "/", daemon.env["PATH"]])
    async with (
        daemon.start().connect() as client,
        await client.create_sandbox(sandbox=jail(), cwd=repository, branch="b") as sandbox,
    ):
        ran = await output(sandbox, "shimmed; packaged; rustup; tool; script")
        assert ran.split() == ["pyenv", "nvm", "rust", "pipx", "script"]
        assert (await sandbox.exec(f"grep -rl secret {daemon.folder}")).stdout == ""
        assert "Read-only" in (await sandbox.exec('touch "$PYENV_ROOT/new"')).stderr
        await output(sandbox, "pytest --version")  # From a virtual environment.


async def test_a_repository_within_a_toolchain_is_hidden(new_daemon, tmp_path):
    write(tmp_path / "prefix/bin/tool", "#!/bin/sh\necho tool")
    repository = make_repository(tmp_path / "prefix/lib")
    daemon = new_daemon()
    daemon.env["PATH"] += f":{tmp_path}/prefix/bin"
    async with (
        daemon.start().connect() as client,
        await client.create_sandbox(sandbox=jail(), cwd=repository, branch="b") as sandbox,
    ):
        assert await output(sandbox, f"tool; test ! -e {repository}/.git") == "tool\n"


async def test_mounts(create, tmp_path):
    write(tmp_path / "data/file", "given\n")
    sandbox = await create(options={"mounts": [f"{tmp_path}/data:/data:ro", f"{tmp_path}/data:~/cache"]})
    assert await output(sandbox, "cat /data/file; touch ~/cache/new; ! touch /data/x 2>&-") == "given\n"
    assert sorted(os.listdir(tmp_path / "data")) == ["file", "new"]


@pytest.mark.parametrize(
    ("params", "named"),
    [
        ({"options": {"cpus": 1}}, "cpus"),
        ({"options": {"memoryBytes": 1 << 30}}, "memoryBytes"),
        ({"limits": {"memoryBytes": 1 << 20}}, "memoryBytes"),
        ({"options": {"image": "debian"}}, "image"),
        ({"options": {"ports": [80]}}, "codework forward"),
        ({"hooks": hooks({"command": "true", "sudo": True})}, "sudo"),
    ],
)
async def test_what_it_cannot_keep_is_refused_before_anything_is_made(create, repository, params, named):
    with pytest.raises(errors.Unsupported, match=named):
        await create(**params)
    assert not (repository / ".codework").exists()


def test_doctor_says_why_there_is_no_jail(new_daemon, setup, tmp_path):
    write(tmp_path / "broken/bwrap", "#!/bin/sh\necho 'bwrap: No permissions' >&2; exit 1")
    daemon = new_daemon(env=setup.env)
    for path, said in (("empty", "Install bubblewrap"), (f"broken:{os.defpath}", "(bwrap: No permissions)")):
        found = daemon.cli("doctor", "--json", env={"PATH": f"{tmp_path}/{path}"}).stdout
        assert said in json.dumps(json.loads(found))


@pytest.mark.parametrize(("name", "value", "cure"), support.SWITCHES, ids=lambda each: each[:30])
def test_a_setting_in_the_way_has_its_cure(tmp_path, name, value, cure):
    write(tmp_path / name, "5\n")
    assert support.cure(tmp_path) == support.CONFINED
    write(tmp_path / name, f"{value}\n")
    assert support.cure(tmp_path) == cure
