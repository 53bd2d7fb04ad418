"""Reviewing a branch, and landing it."""

import pytest
from playwright.async_api import expect

from codework_client import command, connect, errors
from tests.agents.model import Reply, bash
from tests.agents.steps import committing
from tests.backlogs.tasks import branches, files_on, writing
from tests.rigs.repositories import git

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_comments_by_keyboard_reach_the_agent_of_a_closed_sandbox(console, client, model, repository):
    script = "printf 'one\\n<b>two\\n' >notes && git add notes && git commit -qm Notes"
    model.script(Reply(calls=[bash(script)]), Reply("Done."))
    await client.run("Take notes", sandbox="local", branch="agent/notes", cwd=repository)
    await expect(console.page).to_have_title("(1) codework")
    await console.follow("Review")
    await expect(console.main.locator("ins")).to_have_text(["one", "<b>two"])

    keyboard = console.page.keyboard
    await console.main.locator("summary").focus()
    for remark in ("Spell it as a digit.", "No markup."):
        await keyboard.press("ArrowDown")
        await keyboard.type(f"\n{remark}")
        await keyboard.press("Escape")
    await console.page.reload()
    await expect(console.main.get_by_label("Comment on notes:2", exact=True)).to_have_value("No markup.")

    model.script(Reply(calls=[bash(writing("notes", "1"))]), Reply("Mended."))
    await console.open_dialog("Send 2 comments")
    await keyboard.press("Control+Enter")
    await expect(console.transcript).to_contain_text("Mended.Run succeeded")
    said = "notes:1\n> one\nSpell it as a digit.\n\nnotes:2\n> <b>two\nNo markup."
    assert said in await console.main.get_by_label("Prompt").text_content()
    await console.follow("Review")
    await expect(console.main.locator("ins")).to_have_text(["1"])

    await console.open_dialog("Merge")
    await console.fill_in(Check="echo not yet; false")
    await console.submit("Merge")
    await console.shows("the check failed on the merged resultnot yet")
    assert files_on(repository) == set()
    await console.open_dialog("Merge")
    await console.fill_in(Check="grep -q 1 notes", How="squash")
    await console.submit("Merge")
    await console.shows("Merged into main")
    assert git(repository, "show", "main:notes") == "1"
    await expect(console.page).to_have_title("agent/notes · codework")


async def test_a_conflict_an_update_a_push_and_a_discard(console, client, worktree, repository, tmp_path):
    git(tmp_path, "init", "-q", "--bare", "remote")
    git(repository, "remote", "add", "origin", str(tmp_path / "remote"))
    await worktree.run("Go", agent=command(writing("README.md", "ours")))
    (repository / "README.md").write_text("theirs\n")
    git(repository, "commit", "-qam", "Theirs")
    await console.visit(branch="agent/work", repository=repository)

    await console.open_dialog("Push")
    await worktree.exec(committing("unseen"))
    await console.press("Push")
    await expect(console.dialog).to_contain_text("The branch has new commits")
    await console.press("Go back")
    await console.shows("unseen")
    await console.open_dialog("Push")
    await console.submit("Push")
    await console.shows("Pushed to origin")
    tip = git(tmp_path / "remote", "rev-parse", "agent/work")

    await console.open_dialog("Merge")
    await console.submit("Merge")
    await console.shows("it conflicts with main")
    await console.open_dialog("Update the branch")
    await console.submit("Update")
    await console.shows("These conflicts wait in the sandboxREADME.md")

    with pytest.raises(errors.BranchInUse, match="Close it first"):
        await client.branch_discard(sandbox_id=worktree.id)
    await console.open_dialog("Discard")
    await console.submit("Discard")
    assert branches(repository) == set()
    assert (
        git(repository, "rev-parse", await console.page.locator(".message code").first.text_content()) == tip
    )
    git(repository, "branch", "mine")
    with pytest.raises(errors.GitFailed, match="No sandbox has had"):
        await client.branch_discard(branch="mine", cwd=str(repository))


async def test_a_user_merges_in_their_own_mirror_with_no_grant(signed_out, daemon, client, repository):
    token = (await client.token_create(user="alice")).token
    await client.user_set(user="alice", policy={"drivers": ["local"], "repositories": [str(repository)]})
    async with connect(daemon.url, token=token, home=daemon.home) as alice:
        sandbox = await alice.create_sandbox(sandbox="local", branch="work", repository=repository.as_uri())
        await sandbox.exec(committing("hers"))
    await signed_out.sign_in(daemon, token)
    await signed_out.follow("Review")
    await signed_out.open_dialog("Merge")
    await signed_out.submit("Merge")
    await signed_out.shows("Merged into main")
