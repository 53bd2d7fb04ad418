"""Whatever a sandbox holds or prints is shown as text. The fixture also fails on any script that runs."""

import pytest
from playwright.async_api import expect

from tests.agents.model import Call, Failure, Reply, bash

pytestmark = pytest.mark.asyncio(loop_scope="session")

MARKUP = "<img src=x onerror=alert(1)><b>bold"
SHOWN_AS = {
    MARKUP: MARKUP,
    "javascript:alert(1)": "javascript:alert(1)",
    "a&ticket=b#c?d%2F+'\"]\\": "a&ticket=b#c?d%2F+'\"]\\",
    "two\nlines\tand a tab": "two\\nlines\\tand a tab",
    "photo\u202egnp.exe": "photo\\u202egnp.exe",
    "\x1b[31mred": "\\x1b[31mred",
    "not-utf8-\uefff": "not-utf8-\\xff",
    "__proto__": "__proto__",
    "x b" * 80: "x b" * 80,
}


async def assert_inert(console):
    await expect(console.page.locator("b, img[src=x], body script")).to_have_count(0)
    await console.fits()


async def test_file_names_and_content(console, client):
    sandbox = await client.create_sandbox(labels={MARKUP: MARKUP})
    await sandbox.snapshot(label=MARKUP)
    for number, name in enumerate(SHOWN_AS):
        await sandbox.write(f"/{name}", f"diff --git a/x b/x\n<script>alert({number})</script>\n")
    await console.visit(sandbox=sandbox.id)
    for number, shown in enumerate(SHOWN_AS.values()):
        await console.follow(shown)
        await console.shows(f"<script>alert({number})</script>")
        await assert_inert(console)
        await console.follow("Root folder")

    await console.follow("Changes")
    await console.shows(f"{len(SHOWN_AS)} files changed")
    assert sorted(await console.main.locator(".subject").all_text_contents()) == sorted(SHOWN_AS.values())
    await assert_inert(console)
    await console.follow("Snapshots")
    await console.press("Restore")
    await expect(console.dialog).to_contain_text(MARKUP)
    await assert_inert(console)


async def test_output_and_transcripts(console, sandbox, model):
    await console.visit(sandbox=sandbox.id)
    await console.run(rf"printf '\e[32m%s\e[0m\e]0;title\a\0\xff\rover' '{MARKUP}'")
    await expect(console.output.locator(".stdout")).to_have_text(
        f"{MARKUP}\\x1b]0;title\\x07\\x00\ufffd\nover"
    )
    await assert_inert(console)

    model.script(
        Reply(MARKUP, [bash(f"echo '{MARKUP}'"), Call(MARKUP, '"not an object"')]), Failure(400, MARKUP)
    )
    run = await sandbox.start_run(MARKUP, name=MARKUP)
    await console.visit(run=run.id)
    await expect(console.main.get_by_role("alert")).to_contain_text(MARKUP)
    await expect(console.transcript.locator("summary")).to_have_count(2)
    await console.transcript.locator("summary").first.click()
    await expect(console.transcript.locator("pre").last).to_have_text(MARKUP)
    await expect(console.runs).to_contain_text(MARKUP)
    await assert_inert(console)


async def test_the_page_cannot_parse_markup_at_all(console):
    attempt = "text => { try { document.body.innerHTML = text } catch (error) { return error.message } }"
    assert "TrustedHTML" in await console.page.evaluate(attempt, MARKUP)
