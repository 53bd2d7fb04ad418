"""Headless Chromium, and the console in it."""

import os
import re
import shutil
from contextlib import asynccontextmanager
from urllib.parse import urlencode

from playwright.async_api import async_playwright, expect

PATIENCE_MS = 30_000
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
CHOICES = ("Agent", "Driver", "How", "Sandbox", "When")
# The event is the one that a sign-out in another tab causes.
FORGET = """() => {
    localStorage.clear();
    history.replaceState(null, "", "/");
    dispatchEvent(new StorageEvent("storage"));
}"""

expect.set_options(timeout=PATIENCE_MS)


@asynccontextmanager
async def chromium(home):
    env = {"PATH": os.defpath, "HOME": str(home), "LANG": "C.UTF-8"}
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=FLAGS, env=env
        )
        try:
            yield browser
        finally:
            await browser.close()


async def new_profile(browser, **options):
    context = await browser.new_context(**options)
    context.set_default_timeout(PATIENCE_MS)
    return context


def link_to(daemon):
    printed = daemon.cli("ui", "--no-open")
    assert printed.returncode == 0, printed.stderr
    return printed.stdout.strip()


class Console:
    """Records what must never happen: a script error, a breach of the policy, a request to elsewhere."""

    def __init__(self, page):
        self.page, self.url, self._size = page, None, page.viewport_size
        self.faults, self.requests = [], []
        self.main, self.dialog = page.get_by_role("main"), page.get_by_role("dialog")
        self.sandboxes = page.get_by_role("region", name="Sandboxes")
        self.runs = page.get_by_role("region", name="Runs")
        self.command = page.get_by_label("Command", exact=True)
        self.output = page.get_by_role("log", name="Command output")
        self.transcript = page.get_by_role("log", name="Transcript")
        self.connection = page.get_by_role("banner").get_by_role("status")
        page.on("pageerror", lambda error: self.faults.append(error))
        page.on("dialog", lambda dialog: self.faults.append(dialog.message))
        page.on("console", lambda said: "Security Policy" in said.text and self.faults.append(said.text))
        page.on("request", lambda request: self.requests.append(request.url))

    async def sign_in(self, daemon, token=None):
        self.url = daemon.url
        await self.visit()
        await self.page.get_by_label("paste the token").fill(token or daemon.token)
        await self.page.keyboard.press("Enter")
        await expect(self.connection).to_have_text("Connected")

    async def reset(self):
        """As new, without loading the page again. Returns the faults and the requests so far."""
        await self.page.evaluate(FORGET)
        await self.page.set_viewport_size(self._size)
        await self.page.emulate_media(color_scheme="light")
        seen, self.faults, self.requests = (self.faults, self.requests), [], []
        return seen

    async def visit(self, **place):
        await self.page.goto(f"{self.url}/#{urlencode(place)}")

    async def press(self, name):
        """A button, in the open dialog if there is one."""
        within = self.dialog if await self.dialog.count() else self.page
        await within.get_by_role("button", name=name, exact=True).click()

    async def follow(self, name):
        await self.main.get_by_role("link", name=name, exact=True).click()

    async def run(self, command):
        await expect(self.main.get_by_role("button", name="Run", exact=True)).to_be_visible()
        await self.command.fill(command)
        await self.command.press("Enter")

    async def fill_in(self, **fields):
        """Fields of the open dialog, by the start of their labels."""
        for label, value in fields.items():
            control = self.dialog.get_by_label(re.compile(f"^{label}")).filter(visible=True).first
            await (control.select_option if label in CHOICES else control.fill)(str(value))

    async def submit(self, name):
        await self.press(name)
        await expect(self.dialog).to_have_count(0)

    async def open_dialog(self, name):
        await self.press(name)
        await expect(self.dialog).to_be_visible()

    async def fits(self):
        """Nothing is wider than the window."""
        widths = (
            "[...document.querySelectorAll('html, main, dialog')].map(e => e.scrollWidth - e.clientWidth)"
        )
        assert not any(await self.page.evaluate(widths))

    def region(self, name):
        return self.main.get_by_role("region", name=name, exact=True)

    async def shows(self, text):
        await expect(self.main).to_contain_text(text)
