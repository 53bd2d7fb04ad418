"""The client in Chromium, on a page of another origin than the daemon's."""

import json
import shutil

import pytest
from aiohttp import web

from tests.console.browser import chromium

from .test_node import NO_WORKERS, SMALL_REQUESTS

IMPORTS = {"imports": {"codework-client/browser": "/node_modules/codework-client/dist/browser.js"}}
CHECK = """async ([server, token]) => {
    const { connect } = await import("codework-client/browser");
    const { checkAll } = await import("/everywhere.js");
    return connect(server, { token }).then(checkAll, String);
}"""


@pytest.mark.browser
async def test_a_page_needs_an_allowed_origin_and_a_token(npm_project, new_daemon, aiohttp_server, tmp_path):
    if shutil.which("chromium") is None:
        pytest.skip("chromium is not on PATH")
    (npm_project.folder / "page.html").write_text(f'<script type="importmap">{json.dumps(IMPORTS)}</script>')
    app = web.Application()
    app.router.add_static("/", npm_project.folder)
    port = (await aiohttp_server(app)).port
    allowed, foreign = f"http://127.0.0.1:{port}", f"http://localhost:{port}"
    daemon = new_daemon(config=f'{NO_WORKERS}allowed_origins = ["{allowed}"]\n{SMALL_REQUESTS}').start()
    http, websocket = daemon.url, f"ws{daemon.url[4:]}"
    async with chromium(tmp_path) as browser:
        page = await browser.new_page()
        await page.goto(f"{allowed}/page.html")
        for server in (http, websocket):
            assert await page.evaluate(CHECK, [server, daemon.token]) > 0
            assert "token" in await page.evaluate(CHECK, [server, "wrong"])
        await page.goto(f"{foreign}/page.html")
        for server in (http, websocket):
            assert "allowed_origins" in await page.evaluate(CHECK, [server, daemon.token])
