"""The admin's pages, cost, and what others see."""

import pytest
from playwright.async_api import expect

from tests.agents.model import Reply

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_the_admin_sets_up_a_user_whose_token_outlasts_the_sign_in(console, daemon, client, sandbox):
    await console.visit(page="users")
    await console.open_dialog("New user")
    await console.fill_in(User="alice", Name="Alice Ng")
    await console.submit("Add user")
    await console.open_dialog("Change quotas")
    await console.fill_in(Sandboxes=2, Disk=1.5)
    await console.submit("Save")
    await console.shows("0 B of 1.5 MiB")
    await console.open_dialog("Change grants")
    await console.fill_in(Images="node:*\npython:3")
    await console.submit("Save")
    await console.open_dialog("New token")
    await console.submit("Make token")
    token = await console.main.locator(".snippet").text_content()
    alice = await client.user_get(user="alice")
    assert (alice.quota.sandboxes, alice.quota.runs, alice.policy.images) == (2, None, ["node:*", "python:3"])

    await console.press("Sign out")
    await console.shows("paste the token")
    await client.create_sandbox(sandbox_id="private")
    await client.sandbox_share(sandbox_id=sandbox.id, user="alice", access="view")
    await console.sign_in(daemon, token)
    await expect(console.sandboxes.locator(".name")).to_have_text([sandbox.id])
    await expect(console.page.locator(".pages a")).to_have_text(["Inbox", "Cost", "Account"])
    await expect(console.page.locator(".starters button")).to_have_text(["New run", "New sandbox"])
    await console.visit(sandbox=sandbox.id)
    await expect(console.main.get_by_role("button")).to_have_text(["Refresh", "Download"])
    await console.open_dialog("New sandbox")
    await expect(console.dialog.get_by_role("option")).to_have_text(["memory", "sqldb"])
    await console.press("Go back")
    await console.open_dialog("New run")
    await console.fill_in(Prompt="Go")
    await console.press("Start")
    await expect(console.dialog).to_contain_text("your grants, under “The daemon's model keys”")
    await console.press("Go back")
    await console.visit(user="alice")
    await console.shows("0 of 2")
    await expect(console.main.get_by_role("button")).to_have_count(0)


async def test_cost_and_a_read_only_token(signed_out, daemon, client, sandbox, model):
    model.script(Reply("Done.", input_tokens=150_000))
    run = await sandbox.run("Go")
    bobs = await client.token_create(user="bob", label="laptop")
    await signed_out.sign_in(daemon, (await client.token_create(read_only=True)).token)
    await signed_out.visit(page="cost")
    cost = f"${run.usage.cost_usd:.2f}"
    await expect(signed_out.main.get_by_label("By user")).to_have_text(f"admin{cost}")
    days = signed_out.main.get_by_label("By day").get_by_role("listitem")
    await expect(days).to_have_count(30)
    await expect(signed_out.main.get_by_label("By day").get_by_title(cost)).to_have_count(1)
    for place, text in [({"run": run.run_id}, "Done."), ({"user": "bob"}, "laptop")]:
        await signed_out.visit(**place)
        await signed_out.shows(text)
        await expect(signed_out.page.get_by_role("button")).to_have_text(["Skip to content", "Sign out"])

    await signed_out.press("Sign out")
    await signed_out.shows("paste the token")
    await signed_out.sign_in(daemon)
    await signed_out.visit(user="bob")
    await signed_out.open_dialog("Revoke")
    await signed_out.submit("Revoke")
    assert bobs.token_id not in [each.token_id for each in (await client.token_list()).tokens]
