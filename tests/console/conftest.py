"""A browser is slow to start, so the tests of a module share one, and its event loop."""

import shutil

import pytest
import pytest_asyncio

from tests.daemons import serving
from tests.rigs.repositories import make_repository

from .browser import Console, chromium, new_profile

on_modules_loop = pytest_asyncio.fixture(loop_scope="module")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def browser(tmp_path_factory):
    if shutil.which("chromium") is None:
        pytest.skip("chromium is not on PATH")
    async with chromium(tmp_path_factory.mktemp("browser")) as launched:
        yield launched


@on_modules_loop
async def signed_out(browser):
    async with await new_profile(browser) as context:
        console = Console(await context.new_page())
        yield console
        assert console.faults == []
        assert all(url.startswith("http://127.0.0.1:") for url in console.requests)


@pytest.fixture
def daemon(model):
    """Each test has its own, as the console lists all that is in it."""
    with serving(env=model.env) as own:
        yield own


@on_modules_loop
async def client(daemon):
    async with daemon.connect() as connected:
        yield connected


@on_modules_loop
async def console(signed_out, daemon):
    await signed_out.sign_in(daemon)
    return signed_out


@on_modules_loop
async def sandbox(client):
    return await client.create_sandbox(sandbox_id="team/one")


@pytest.fixture
def repository(tmp_path):
    return make_repository(tmp_path.resolve() / "my répo")


@on_modules_loop
async def worktree(client, repository):
    return await client.create_sandbox(sandbox="local", branch="agent/work", cwd=repository)
