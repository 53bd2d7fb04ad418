"""A browser, a tab and a daemon are slow to start, so all these tests share them, and their event loop."""

import shutil
import sqlite3
from contextlib import closing

import pytest
import pytest_asyncio

from codework_protocol.base import ADMIN
from tests.daemons import serving
from tests.rigs.repositories import make_repository

from .browser import Console, chromium, new_profile

on_shared_loop = pytest_asyncio.fixture(loop_scope="session")
HISTORY = ("runs", "messages", "usage", "branches", "tasks", "backlogs")


@pytest_asyncio.fixture(scope="package", loop_scope="session")
async def browser(tmp_path_factory):
    if shutil.which("chromium") is None:
        pytest.skip("chromium is not on PATH")
    async with chromium(tmp_path_factory.mktemp("browser")) as launched:
        yield launched


@pytest_asyncio.fixture(scope="package", loop_scope="session")
async def tab(browser):
    return Console(await (await new_profile(browser)).new_page())


@on_shared_loop
async def signed_out(tab):
    yield tab
    faults, requests = await tab.reset()
    assert faults == []
    assert all(url.startswith("http://127.0.0.1:") for url in requests)


@pytest.fixture(scope="package")
def shared_daemon(model_server):
    with serving(env=model_server.env, config="[server]\nworkers = 0\n") as shared:
        yield shared


@on_shared_loop
async def daemon(shared_daemon, model):
    """Emptied after each test, as the console lists all that is in it."""
    yield shared_daemon
    if shared_daemon.process.poll() is not None:
        shared_daemon.start()
    async with shared_daemon.connect() as client:
        for each in (await client.sandbox_list(limit=1000)).sandboxes:
            await client.sandbox_close(sandbox_id=each.sandbox_id, discard=True)
        for each in (await client.user_list()).users:
            if each.user != ADMIN:
                await client.user_delete(user=each.user)
    # No method deletes what has ended.
    with closing(sqlite3.connect(shared_daemon.home / "state.db")) as state, state:
        for table in HISTORY:
            state.execute(f"DELETE FROM {table}")


@on_shared_loop
async def client(daemon):
    async with daemon.connect() as connected:
        yield connected


@on_shared_loop
async def console(daemon, signed_out):
    await signed_out.sign_in(daemon)
    return signed_out


@on_shared_loop
async def sandbox(client):
    return await client.create_sandbox(sandbox_id="team/one")


@pytest.fixture
def repository(tmp_path):
    return make_repository(tmp_path.resolve() / "my répo")


@on_shared_loop
async def worktree(client, repository):
    return await client.create_sandbox(sandbox="local", branch="agent/work", cwd=repository)
