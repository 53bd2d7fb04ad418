"""A pool in this process, for what takes too long or cannot be brought about from outside."""

import pytest

from codework_protocol.errors import Overloaded
from codework_protocol.sandboxes import CreateSandbox
from codework_server.config import Config, Server
from codework_server.sandboxes.driver import Spec
from codework_server.sandboxes.interface import ExecRequest
from codework_server.sandboxes.virtual.workers import process, worker
from codework_server.sandboxes.virtual.workers.pool import open_pool

from .trouble import install

pytestmark = pytest.mark.slow

CONFIG = Config(server=Server(workers=1))
SPEC = Spec("box", "key", CreateSandbox(), CONFIG.limits, save=None, emit=None)


async def test_calls_are_refused_while_no_worker_can_start_and_served_once_one_can(tmp_path, monkeypatch):
    monkeypatch.setattr(process, "ENTRY", "no_such_module")
    async with open_pool(tmp_path, CONFIG) as pool:
        sandbox = await pool.open(SPEC)
        with pytest.raises(Overloaded, match="No worker could be started"):
            await sandbox.files.write("f", b"refused")
        monkeypatch.undo()
        assert await sandbox.files.entries("/", False) == []


async def test_a_command_that_ignores_its_timeout_is_ended_by_the_daemon(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(install(tmp_path)["PYTHONPATH"])
    monkeypatch.setattr(worker, "LATE_TICKS", 3)
    async with open_pool(tmp_path, CONFIG) as pool:
        sandbox = await pool.open(SPEC)
        await sandbox.files.write("f", b"kept")
        outcome = await sandbox.exec(ExecRequest(command="linger", timeout=0.1))
        assert (outcome.exit_code, outcome.timed_out) == (124, True)
        assert await sandbox.files.read("f", 0, 10) == (b"kept", 4)
