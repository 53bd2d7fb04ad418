"""Today's client against the release's daemon."""

import sys
from pathlib import Path

import pytest

from codework_client import errors
from tests.agents.model import Reply, bash
from tests.rigs.repositories import make_repository


@pytest.fixture
def older(release, new_daemon, model):
    return new_daemon(env=model.env).start(command=[release.codework])


def test_all_that_the_release_could_do(older, run_python, model):
    model.script(Reply("Writing.", [bash("echo written >file")]), Reply("Done."))
    program = Path(__file__).with_name("program.py")
    run_python(sys.executable, program, make_repository(older.folder / "project"), daemon=older)


async def test_what_is_missing_is_named(older):
    async with older.connect() as client, await client.create_sandbox() as sandbox:
        assert (await client.server_info(drivers=False)).protocol_version == 1
        content = bytes(range(256)) * 30_000
        await sandbox.write("large", content)
        assert await sandbox.read_bytes("large") == content
        with pytest.raises(errors.MethodNotFound, match=r"older than this client.*`process.start`"):
            await sandbox.start("true")
        with pytest.raises(errors.InvalidParams, match=r"older than this client.*`ifVersion`") as refused:
            await sandbox.write("file", "", if_version="absent")
        assert refused.value.details == {"missing": "ifVersion"}
        for mistake in ({"limits": {"typo": 1}}, {"options": {"typo": 1}}):
            with pytest.raises(errors.InvalidParams, match="unknown field `typo`"):
                await client.sandbox_create(**mistake)
