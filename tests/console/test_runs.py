import asyncio
import re

import pytest
from playwright.async_api import expect

from codework_client import command, sqldb
from tests.agents.model import Call, Failure, Reply, bash
from tests.agents.steps import committing

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_a_transcript_streams_with_its_tool_calls_folded(console, sandbox, model):
    await sandbox.write("/a.txt", "one\ntwo\n")
    model.script(
        Reply("Let me look first.", [bash("until [ -e go ]; do sleep 0.05; done; echo $((6 * 7))")]),
        Reply(calls=[Call("edit", {"path": "a.txt", "old_text": "two", "new_text": "2"})]),
        Reply(calls=[Call("read", {"path": "/missing"})]),
        Reply("<sum>forty-two</sum> All done."),
    )
    await expect(console.runs).to_contain_text("No runs yet")
    await sandbox.start_run(f"Count in digits.{' Take care.' * 30} The end.", output={"tag": "sum"})
    await console.runs.get_by_role("link", name="Count in digits").click()
    await expect(console.transcript).to_contain_text("Let me look first.")
    calls = console.transcript.locator("details")
    await expect(calls).to_contain_text("running")

    await sandbox.write("/go", "")
    await expect(console.transcript).to_contain_text("All done.Run succeeded")
    await expect(console.runs).to_contain_text(re.compile(r"succeeded.*\ds440 tokens0 commits"))
    await expect(console.main.get_by_label("Prompt")).to_contain_text("The end.")
    await console.shows('Its structured answer"forty-two"')
    await expect(console.transcript).not_to_contain_text("42")
    await calls.nth(0).click()
    await expect(calls.nth(0)).to_contain_text("42")
    await calls.nth(1).click()
    await expect(calls.nth(1).locator("del, ins")).to_have_text(["two", "2"])
    await expect(calls.nth(2)).to_contain_text("failed")
    await console.follow("Changes")
    await console.shows("2 files changed")
    await console.follow(sandbox.id)
    await console.shows("a.txt")


async def test_why_a_run_failed(console, sandbox, model):
    model.script(Failure(401, "invalid x-api-key"))
    run = await sandbox.start_run("Go")
    await console.visit(run=run.id)
    await expect(console.main.get_by_role("alert")).to_contain_text("Why it failed: authentication")
    await console.visit(run="unknown")
    await console.shows("There is no run 'unknown'")
    await expect(console.main).not_to_contain_text("run.list")


async def test_cancelling_keeps_the_commits(console, worktree):
    await worktree.snapshot(label="clean")
    script = f"{committing('notes')}; echo >draft; echo waiting; sleep 100"
    run = await worktree.start_run("Go", agent=command(script))
    await console.visit(sandbox=worktree.id, tab="snapshots")
    await console.shows("An agent is at work here: Go")
    await console.main.get_by_role("button", name="Restore").last.click()
    await expect(console.dialog).to_contain_text(re.compile("An agent is at work.*git ignores"))
    await console.press("Go back")
    await console.press("Close")
    await expect(console.dialog).to_contain_text("This cancels 1 run.")
    await console.press("Go back")
    await console.visit(run=run.id)
    await expect(console.transcript).to_contain_text("waiting")
    await console.press("Cancel run")
    await console.press("Cancel run")
    await expect(console.runs).to_contain_text(re.compile("cancelled.*1 commit"))
    await console.follow("Changes")
    await console.shows(f"{(await run.refresh()).commits[0].sha[:8]} notes")
    await console.shows("Review and merge")
    await console.shows("not in a merge: draft.")

    await console.open_dialog("Undo")
    await console.submit("Undo")
    await console.shows("They were undone")
    await expect(console.main).not_to_contain_text("Review")


async def test_a_folder_that_was_pruned_is_not_named(console, client, repository):
    script = command("echo >draft")
    run = await client.run("Go", agent=script, sandbox="local", branch="agent/one", cwd=repository)
    await console.visit(run=run.run_id)
    await console.shows(f"kept in {run.preserved_worktree_path}")
    await client.sandbox_prune(cwd=str(repository))
    await console.shows("refs/codework/kept/")
    await expect(console.main).not_to_contain_text(run.preserved_worktree_path)


async def test_the_search_reaches_old_runs_and_whole_prompts(console, sandbox):
    await sandbox.run(f"Old. {'Take care. ' * 30}Mend the oven.", agent=command("true"))
    await asyncio.gather(*(sandbox.run(f"Chore {number}", agent=command("true")) for number in range(51)))
    await expect(console.runs.get_by_role("link")).to_have_count(50)
    await console.page.get_by_role("searchbox").fill("OVEN mend")
    await expect(console.runs.get_by_role("link")).to_contain_text(["Old."])
    await expect(console.runs.get_by_role("link")).to_have_count(1)


async def test_all_of_a_long_transcript_can_be_reached(console, sandbox, model):
    model.script(Reply("The start.", [bash(f"echo {number}") for number in range(1100)]), Reply("The end."))
    run = await sandbox.run("Count")
    await console.visit(run=run.run_id)
    await expect(console.transcript).to_contain_text("The end.")
    await expect(console.transcript).not_to_contain_text("The start.")
    await console.press("Read from the start")
    await expect(console.transcript).to_contain_text("The start.")
    await console.press("Show earlier events")
    await expect(console.transcript.get_by_role("button")).to_have_count(0)
    subjects = await console.transcript.locator(".subject").all_text_contents()
    assert subjects == [f"echo {number}" for number in range(1100)]
    await expect(console.transcript.locator(".badge")).to_have_count(0)


async def test_it_carries_on_after_a_restart(console, daemon, client, model):
    kept = await client.create_sandbox(sandbox_id="kept", sandbox=sqldb(persist=True))
    await client.create_sandbox(sandbox_id="passing")
    model.script(Reply("said once", [bash("sleep 100")]), Reply("and after"))
    run = await kept.start_run("Go")
    await console.visit(run=run.id)
    await expect(console.transcript).to_contain_text("sleep 100")

    daemon.kill()
    await expect(console.connection).to_have_text("Reconnecting…")
    await console.press("Cancel run")
    await console.press("Cancel run")
    await expect(console.dialog).to_contain_text("Nothing was done")
    await console.press("Go back")
    daemon.start()
    await expect(console.connection).to_have_text("Connected")
    await console.shows("Run succeeded")
    await expect(console.transcript.locator(".said")).to_have_text(["said once", "and after"])
    await expect(console.sandboxes.locator(".name")).to_have_text(["kept"])
    await console.follow("kept")
    await console.run("echo $((6 * 7))")
    await expect(console.output).to_contain_text("42")
