"""A daemon that is not root: in the group of an engine's socket, or with a rootless engine of its own."""

import os
import subprocess

import pytest

from codework_client import DriverChoice, errors
from tests.rigs.engines import own_engine
from tests.rigs.repositories import git, make_repository

from ..contract import output
from .choices import hooks

USER, ENGINE_GROUP = 4321, 4322
# It may read anything, since Python itself may be installed in root's home.
AS_USER = [
    *("setpriv", f"--reuid={USER}", f"--regid={USER}", f"--groups={ENGINE_GROUP}"),
    *("--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"),
]


@pytest.fixture
def rootless_engine():
    with own_engine("podman", user=USER) as engine:
        yield engine


@pytest.mark.parametrize("kind", ["docker", "rootless"])
@pytest.mark.engine
async def test_all_that_is_made_is_the_users(request, new_daemon, kind):
    engine = request.getfixturevalue(f"{kind}_engine")
    os.chown(engine.folder / "sock", -1, ENGINE_GROUP)
    daemon = new_daemon(env=engine.env)
    repository = make_repository(daemon.folder / "repository")
    subprocess.run(["chown", "-R", f"{USER}:{USER}", daemon.folder], check=True)
    install = hooks({"command": "mkdir -p node_modules/m; touch /usr/bin/tool made", "sudo": True})

    async with daemon.start(prefix=AS_USER).connect() as client:

        async def create(branch, hooks=None, **options):
            choice = DriverChoice(engine.name, engine.options(**options))
            return await client.create_sandbox(sandbox=choice, cwd=repository, branch=branch, hooks=hooks)

        kept = await create("kept", install)
        clean = await kept.fork(branch="clean", keep_installed=True)
        script = (
            "set -e; id -u; { whoami; ls /usr/bin/tool; } >&2; touch ~/x; git add made; git commit -qm Made"
        )
        assert int(await output(clean, script)) == (0 if kind == "rootless" else USER)
        closed = await clean.close()
        assert (closed.preserved_worktree_path, closed.notices) == (None, [])
        assert (await kept.close()).preserved_worktree_path
        with pytest.raises(errors.SandboxFailed, match="cannot write to"):
            await create("other", user="agent")
        if kind == "rootless" and engine.api.info()["CgroupVersion"] == "1":
            with pytest.raises(errors.Unsupported, match="would ignore"):
                await create("limited", memoryBytes=1 << 30)
    assert {(each.lstat().st_uid, each.lstat().st_gid) for each in repository.rglob("*")} == {(USER, USER)}
    assert git(repository, "-c", "safe.directory=*", "log", "-1", "--format=%s", "clean") == "Made"
    assert list(daemon.home.glob("sandboxes/*")) == []
    assert engine.containers(**{"codework.home": str(daemon.home)}) == []
