import asyncio
import base64

import pytest

from codework_client import errors
from codework_server.testing import SandboxContract
from tests.daemons import serving

from .contract import archive, output


@pytest.fixture(scope="module", params=[2, pytest.param(0, marks=pytest.mark.slow)], ids=["workers", "alone"])
def daemon(request):
    with serving(config=f"[server]\nworkers = {request.param}\n") as running:
        yield running


@pytest.fixture(params=["memory", pytest.param("sqldb", marks=pytest.mark.slow)])
def driver(request):
    return request.param


@pytest.fixture
async def sandbox(client, driver):
    async with await client.create_sandbox(sandbox=driver) as made:
        yield made


class TestContract(SandboxContract):
    pass


async def test_it_starts_empty_at_the_root(sandbox):
    assert (
        await output(sandbox, "pwd; ls -A /; echo x > /dev/null; head -c 3 /dev/zero | wc -c; ls -A /")
        == "/\n3\n"
    )
    assert await output(sandbox, "echo x > /tmp/f; ls -A /; stat -c %a /tmp") == "tmp\n1777\n"


async def test_a_file_may_be_called_tmp(sandbox):
    assert await output(sandbox, "echo b > f; sort f > tmp; mv tmp g; ls") == "f\ng\n"


@pytest.mark.parametrize("program", ["git", "node", "pnpm", "python", "gcc", "curl"])
async def test_real_programs_are_not_found(sandbox, program):
    result = await sandbox.exec(f"{program} --version")
    assert result.exit_code == 127 and f"{program}: command not found" in result.stderr
    assert "say which program is needed" in result.notices[0]


async def test_it_sees_nothing_of_the_host(daemon, sandbox):
    result = await sandbox.exec(
        f"cat /etc/passwd ../../etc/passwd {daemon.home}/token /proc/self/environ; env"
    )
    assert result.stderr.count("No such file") == 4
    assert str(daemon.folder) not in result.stdout


async def test_only_symbolic_links(sandbox):
    result = await sandbox.exec("echo x > f; ln -s f soft && cat soft; ln f hard")
    assert (result.stdout, result.exit_code) == ("x\n", 1)


async def test_a_named_pipe_holds_up_no_call(sandbox):
    await output(sandbox, "mkfifo p; echo x > f")
    for call in (sandbox.read("p"), sandbox.write("p", "x")):
        with pytest.raises(errors.FileError, match="named pipe"):
            await call
    assert [file.path for file in (await sandbox.diff()).files] == ["f"]


async def test_quotas_name_themselves_and_damage_nothing(client, driver):
    async with await client.create_sandbox(
        sandbox=driver, limits={"treeBytes": 1000, "treeEntries": 3}
    ) as small:
        await small.write("kept", "x" * 600)
        for call, limit in [
            (small.write("kept", "y" * 2000), "treeBytes"),
            (small.write("new", "y" * 600), "treeBytes"),
            (client.fs_import(sandbox_id=small.id, archive=archive(("big", b"z" * 2000))), "treeBytes"),
            (client.fs_mkdir(sandbox_id=small.id, path="a/b/c"), "treeEntries"),
        ]:
            with pytest.raises(errors.LimitExceeded, match=limit) as raised:
                await call
            assert raised.value.details["limit"] == limit
        result = await small.exec("rm -r a; yes > f 2>/dev/null")
        assert result.exit_code == 1 and "treeBytes" in result.notices[0]
        assert await small.read("kept") == "x" * 600


async def test_a_background_job_finishes_its_work(sandbox):
    await output(sandbox, "(sleep 0.2; echo late > f) &")
    assert await output(sandbox, "until [ -s f ]; do sleep 0.02; done; cat f") == "late\n"


async def test_concurrent_appends_are_all_kept(sandbox):
    await asyncio.gather(*(output(sandbox, f"for i in {{1..200}}; do echo {n} >> f; done") for n in range(8)))
    assert await output(sandbox, "sort f | uniq -c | awk '{print $1}' | uniq -c") == "      8 200\n"


@pytest.mark.parametrize("params", [{"branch": "b"}, {"cwd": "/"}, {"copy_to_worktree": [".env"]}])
async def test_worktree_params_are_refused(client, driver, params):
    with pytest.raises(errors.Unsupported, match=r"fs\.import"):
        await client.create_sandbox(sandbox=driver, **params)


async def test_unknown_options_are_refused(client, driver):
    with pytest.raises(errors.InvalidParams, match="image"):
        await client.sandbox_create(driver=driver, options={"image": "x"})


@pytest.mark.parametrize("cut", [600, 2000], ids=["in a file", "in a header"])
async def test_an_archive_that_is_cut_short_is_refused(client, sandbox, cut):
    whole = base64.b64decode(archive(("a", b"x" * 1000), ("b", b"y")))
    with pytest.raises(errors.InvalidParams, match="whole tar"):
        await client.fs_import(sandbox_id=sandbox.id, archive=base64.b64encode(whole[:cut]).decode())
    assert await sandbox.entries() == []
