"""The keyboard, the themes, and a narrow window."""

import pytest
from playwright.async_api import expect

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_the_keyboard_alone(console, client):
    keyboard, focused = console.page.keyboard, console.page.locator(":focus")
    await keyboard.press("n")
    await keyboard.type("typed\n")
    await console.shows("This folder is empty")
    await keyboard.type("cmkdir src; echo hello >src/a\n")
    await expect(console.main.get_by_role("link", name="src/")).to_be_visible()
    await keyboard.press("ArrowUp")
    await expect(console.command).to_have_value("mkdir src; echo hello >src/a")
    await keyboard.press("Escape")

    await keyboard.type("/typ")
    await expect(console.sandboxes).to_contain_text("typed")
    await keyboard.press("ArrowDown")
    await (await client.attach("typed")).write("/src/b", "x" * 4090)
    await expect(focused).to_contain_text("4.0 KiB")  # The row is drawn anew, and keeps the focus.
    for _ in range(20):
        await keyboard.press("Tab")
        if await focused.text_content() == "src/":
            break
    await keyboard.press("Enter")
    await expect(focused).to_have_text("a")
    await keyboard.press("Enter")
    await expect(focused).to_contain_text("hello")


async def test_light_and_dark(console):
    page, white = console.page, "rgb(255, 255, 255)"
    await expect(page.locator("body")).to_have_css("background-color", white)
    await page.emulate_media(color_scheme="dark")
    await expect(page.locator("body")).not_to_have_css("background-color", white)
    await page.get_by_label("Theme").select_option("light")
    await page.reload()
    await expect(page.locator("body")).to_have_css("background-color", white)


async def test_a_narrow_window_shows_the_lists_or_one_view(console, sandbox):
    await console.page.set_viewport_size({"width": 360, "height": 700})
    await console.sandboxes.get_by_role("link").click()
    await expect(console.command).to_be_in_viewport()
    await expect(console.sandboxes).to_be_hidden()
    await console.fits()
    await sandbox.exec("seq 100 >long")
    await console.follow("Changes")
    await console.main.locator("ins").nth(40).scroll_into_view_if_needed()
    await expect(console.main.get_by_role("heading", level=1)).not_to_be_in_viewport()
    back = await console.main.get_by_role("link", name="Back to the lists").bounding_box()
    assert min(back["width"], back["height"]) >= 44
    await console.follow("Back to the lists")
    await expect(console.sandboxes).to_be_visible()
