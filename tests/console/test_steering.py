"""Starting work, and steering it from the inbox, a run's page and a backlog's board."""

import json

import pytest
from playwright.async_api import expect

from tests.agents.model import Call, Failure, Reply, bash
from tests.agents.steps import committing
from tests.backlogs.tasks import AGENT, files_on, until_exists

pytestmark = pytest.mark.asyncio(loop_scope="session")


def set_defaults(repository, text):
    (repository / ".codework").mkdir()
    (repository / ".codework/project.toml").write_text(f'version = 1\n[sandbox]\ndriver = "local"\n{text}')


async def test_a_run_from_the_projects_defaults_with_a_question_and_an_approval(console, model, repository):
    set_defaults(
        repository,
        '[run]\ncheck = "test -e blue"\nmaxCostUsd = 5\nask = true\n'
        'requireApproval.commands = ["git commit"]',
    )
    model.script(
        Reply(calls=[Call("ask", {"question": "Which <b>colour?"})]),
        Reply(calls=[bash(committing("blue"))]),
        Reply("Painted."),
    )
    await console.page.keyboard.press("r")
    await console.fill_in(Prompt="Paint the shed", Repository=repository)
    await console.press("Start")
    await expect(console.dialog.get_by_role("alert")).to_contain_text("Trust the project's settings first")
    await console.press("Trust them")
    await expect(console.dialog.get_by_label("Check")).to_have_value("test -e blue")
    await expect(console.dialog.get_by_label("Budget")).to_have_value("5")
    await console.submit("Start")
    await expect(console.region("Steering")).to_contain_text("Which <b>colour?")

    await console.visit()
    await expect(console.page).to_have_title("(1) codework")
    await console.main.get_by_label("Your answer").fill("Blue, please")
    await console.press("Answer")
    await expect(console.region("Waiting for an answer")).to_contain_text("git commit -qm blue")
    await console.press("Approve")
    await expect(console.region("Ready for review")).to_contain_text("Paint the shedcheck passed")
    await console.runs.get_by_role("link").click()
    await expect(console.transcript).to_contain_text("Blue, please")
    await expect(console.transcript).to_contain_text("Approvalapproved")


async def test_a_message_then_a_failure_that_is_continued(console, client, sandbox, model):
    model.script(Reply(calls=[bash(until_exists("/go"))]), Failure(401, "invalid x-api-key"))
    run = await sandbox.start_run("Go", max_cost_usd=3, require_approval={"commands": ["rm"]})
    await console.visit(run=run.id)
    await expect(console.transcript).to_contain_text("until")
    await console.page.keyboard.type("mMind the gap")
    await console.page.keyboard.press("Control+Enter")
    await expect(console.transcript).to_contain_text("adminpendingMind the gap")
    await sandbox.write("/go", "")
    await expect(console.transcript).to_contain_text("admindeliveredMind the gap")

    await console.visit()
    await expect(console.region("Failed")).to_contain_text("authentication")
    await console.follow("Go")
    model.script(Reply(calls=[bash("rm /go")]), Reply("Going on."))
    await console.main.get_by_label("Message").fill("Try again")
    await console.press("Continue")
    await console.press("Approve")
    assert [each.safeguards.max_cost_usd for each in (await client.run_list()).runs] == [3, 3]
    await expect(console.transcript).to_contain_text("Going on.Run succeeded")
    await console.visit()
    await expect(console.region("Ready for review")).to_contain_text("1 file changed")
    await expect(console.region("Failed")).to_have_count(0)
    await console.press("Dismiss")
    await console.page.reload()
    await console.shows("Nothing needs you")


async def test_a_backlog_on_its_board(console, client, repository, tmp_path):
    set_defaults(repository, f"[agent]\ncommand = {json.dumps(AGENT.command)}")
    project = await client.project_get(cwd=str(repository))
    await client.project_trust(cwd=str(repository), digest=project.digest)
    go, mended = tmp_path / "go", tmp_path / "mended"
    scripts = [f"{until_exists(go)}; {committing('a')}", committing("b"), f"ls {mended} && {committing('c')}"]
    await console.open_dialog("New backlog")
    for number, script in enumerate(scripts):
        await console.dialog.get_by_label("Task", exact=True).nth(number).fill(script)
        await console.press("Add a task")
    await console.dialog.get_by_label("After the tasks").nth(1).fill("1")
    await console.fill_in(Repository=repository, Check="true")
    await console.submit("Start")

    await expect(console.region("At work")).to_contain_text("implementing")
    await expect(console.region("Waiting")).to_contain_text("echo b")
    await expect(console.region("Stopped")).to_contain_text("failed")
    await expect(console.page.get_by_role("link", name="Inbox")).to_contain_text("1")
    go.touch()
    mended.touch()
    await console.open_dialog("Retry")
    await console.submit("Retry")
    await expect(console.region("Done").get_by_text("check passed")).to_have_count(3)
    assert files_on(repository) == {"a", "b", "c"}

    await console.open_dialog("Add tasks")
    await console.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    await console.page.evaluate(
        "text => navigator.clipboard.writeText(text)", "- sleep 100\r\n- [ ] sleep 200"
    )
    await console.page.keyboard.press("Control+v")
    await console.submit("Add")
    await expect(console.region("At work").locator(".title")).to_have_text(["sleep 100", "sleep 200"])
    await console.open_dialog("Cancel backlog")
    await console.submit("Cancel backlog")
    await expect(console.region("Stopped").get_by_text("cancelled", exact=True)).to_have_count(2)
