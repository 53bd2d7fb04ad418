"""Messages, questions and approvals. `test_cli_agents` and `test_recovery` have more."""

import asyncio
import json

import pytest

from codework_client import command, errors
from codework_protocol.steering import Approvals
from codework_server.runs.approvals import matches
from tests.daemons import CODEWORK

from .keyboard import Pty
from .model import KEY, Call, Reply, bash
from .steps import events_of, eventually, until

ASK = Reply(calls=[Call("ask", {"question": "Which colour?"})])
WAITS = bash("until [ -e /go ]; do sleep 0.02; done")


def statuses(result):
    return [each.status for each in result.messages]


async def test_messages_come_once_and_in_order_before_the_next_model_call(client, memory, model):
    model.script(
        Reply(calls=[WAITS, bash("true")], thought="Hm."), Reply(calls=[bash("true")]), Reply("Done.")
    )
    run = await memory.start_run("Go")
    await until(run, "tool.call")
    for _ in range(2):
        await client.run_send(run_id=run.id, text="first-note", message_id="one")
    with pytest.raises(errors.InvalidParams, match="another message"):
        await client.run_send(run_id=run.id, text="other", message_id="one")
    await run.send(f"second-note {KEY}")
    await memory.write("/go", "")
    result = await run.wait(check=True)
    for request in model.requests[1:]:
        assert request.text.count("first-note") == 1
        assert request.text.index("first-note") < request.text.index("second-note")
    assert (statuses(result), model.refused, result.usage.input_tokens) == (["delivered"] * 2, [], 300)
    assert KEY not in repr([result, await events_of(client, result)])
    assert (await client.run_send(run_id=run.id, text="first-note", message_id="one")).status == "delivered"
    with pytest.raises(errors.InvalidParams, match=f"has ended.*{result.session_id}"):
        await run.send("late")


async def test_a_message_outlasts_a_summary_word_for_word(memory, model):
    model.script(*[Reply(calls=[WAITS], input_tokens=190_000)] * 2, Reply("Done."))
    run = await memory.start_run("Go", agent={"contextTokens": 200_000})
    await until(run, "tool.call")
    await run.send("leave-the-schema")
    await memory.write("/go", "")
    await run.wait(check=True)
    assert (len(model.asides), [each.text.count("leave-the-schema") for each in model.requests]) == (
        2,
        [0, 1, 1],
    )


async def test_a_message_during_the_check_reopens_the_work_and_the_answer_is_the_new_one(memory, model):
    model.script(Reply("<n>1</n>"), Reply("<n>2</n>"))
    run = await memory.start_run("Go", output={"tag": "n"}, check=WAITS.input)
    await until(run, "notice", "Running the check")
    await run.send("make-it-two")
    await memory.write("/go", "")
    result = await run.wait(check=True)
    assert (result.output, statuses(result), len(result.iterations)) == ("2", ["delivered"], 1)
    assert model.requests[1].text.count("make-it-two") == 1


async def test_each_of_many_messages_around_the_end_is_delivered_once_or_refused(memory, model):
    model.script(*[Reply("Done.")] * 50)
    run, taken = await memory.start_run("Go"), []
    for number in range(40):
        try:
            await run.send(f"note-{number}.")
        except errors.InvalidParams:
            break
        taken.append(f"note-{number}.")
        await asyncio.sleep(number / 200)
    result = await run.wait(check=True)
    assert statuses(result) == ["delivered"] * len(taken)
    assert [model.requests[-1].text.count(text) for text in taken] == [1] * len(taken)


async def test_a_cancel_reports_what_was_not_delivered_and_withdraws_the_question(client, memory, model):
    model.script(Reply(calls=[WAITS, *ASK.calls]))
    run = await memory.start_run("Go", ask=True)
    await until(run, "tool.call")
    await run.send("too-early-to-be-the-answer")
    await memory.write("/go", "")
    await run.question()
    result = await run.cancel()
    assert (statuses(result), result.waiting_for) == (["undelivered"], None)
    assert "too-early" in result.notices[-1]
    assert "withdrawn" in [event.status for event in await events_of(client, result)]


@pytest.mark.parametrize(("iterations", "status"), [(1, "undelivered"), (2, "delivered")])
async def test_a_command_gets_a_message_with_its_next_prompt(memory, iterations, status):
    run = await memory.start_run("Go", agent=command(f"cat; {WAITS.input}"), max_iterations=iterations)
    await until(run, "text")
    await run.send("a-note")
    await memory.write("/go", "")
    result = await run.wait(check=True)
    assert (statuses(result), result.stdout.count("a-note")) == ([status], iterations - 1)


@pytest.mark.slow
async def test_a_run_that_waits_is_not_idle_and_goes_on_when_nobody_answers(memory, model):
    model.script(ASK, Reply(calls=[bash("touch /made")]), Reply("Done."))
    options = {"ask": True, "require_approval": {"tools": ["BASH"]}}
    await memory.run("Go", ask_timeout_seconds=0.05, check=True, **options)
    assert model.requests[2].text.count("Nobody answered") == 2
    assert "Nobody can answer" not in model.requests[0].text
    assert (await memory.exec("ls /made")).exit_code

    model.script(ASK, Reply("Done."))
    run = await memory.start_run("Go", idle_timeout_seconds=3, ask=True)
    await run.question()
    await asyncio.sleep(3.2)
    await run.send("blue")
    await run.wait(check=True)


async def test_only_a_yes_to_the_open_approval_lets_a_call_run(memory, model):
    model.script(Reply(calls=[bash(f"touch /{name}") for name in "abc"] + [bash("ls /")]), Reply("Done."))
    run = await memory.start_run("Go", require_approval={"commands": ["touch"]})
    first = await run.question()
    assert (first.kind, first.tool, first.input) == ("approval", "bash", {"command": "touch /a"})
    await run.send("yes, but not that file")
    await run.question()
    with pytest.raises(errors.InvalidParams, match="does not wait for"):
        await run.send("yes", question_id=first.question_id)
    await run.send("Yes!")
    await run.question()
    await run.send("and-a-remark", approve=True)
    assert statuses(await run.wait(check=True)) == ["delivered"] * 3
    assert (await memory.exec("ls /a /b /c")).stdout == "/b\n/c\n"
    assert all(text in model.requests[1].text for text in ("not that file", "and-a-remark"))
    assert "ask" not in model.requests[0].tools


@pytest.mark.parametrize(
    ("pattern", "script", "expected"),
    [
        ("git push", "cd app && /usr/bin/git -C . push;", True),
        ("git push", "sh -c 'git \\\n pu\"sh\"'", True),
        ("git push", "echo $(git push)", True),
        ("git push", "git status; pushd x", False),
        ("rm -*r*", "rm -fr x", True),
        ("rm -*r*", "rm -f r", False),
    ],
)
def test_commands_that_need_approval(pattern, script, expected):
    assert matches(Approvals(commands=[pattern]), "Bash", {"command": script}) == expected


async def test_what_cannot_work_is_refused(memory, model):
    for options in ({"ask": True}, {"require_approval": {"tools": ["x"]}}):
        with pytest.raises(errors.InvalidParams, match="command agent"):
            await memory.start_run("Go", agent=command("true"), **options)
    assert "'shell'" in (await memory.run("Go", require_approval={"tools": ["shell"]})).error.message
    model.script(ASK)
    run = await memory.start_run("Go", ask=True)
    await run.question()
    for message in ({"text": " \n"}, {"approve": True}):
        with pytest.raises(errors.InvalidParams):
            await run.send(**message)
    await run.cancel()


async def test_an_answer_that_the_asker_did_not_stay_for_is_not_called_delivered(worktree):
    script = '"$CODEWORK_ASK" Which? & until [ -e .env ]; do sleep 0.05; done; kill $!; echo gone; sleep 600'
    run = await worktree.start_run("Go", agent=command(script), ask=True)
    await run.question()
    await worktree.write(".env", "")
    await until(run, "text", "gone")
    await run.send("blue")
    await until(run, "question.ended")
    assert statuses(await run.cancel()) == ["undelivered"]


async def test_a_session_keeps_its_agent_until_another_is_named(daemon, memory, model):
    model.script(*[Reply("Done.")] * 5)
    first = await memory.run("Go", agent={"model": "openai/special", "instructions": "be-brief"}, check=True)
    await memory.run("On", resume=first.run_id, check=True)
    await asyncio.to_thread(daemon.cli, "run", "On", "--session", first.session_id)
    await memory.run("On", resume=first.run_id, agent={"maxTurns": 5}, check=True)
    await memory.run("On", resume=first.run_id, agent={"model": "anthropic/other"}, check=True)
    assert [each.body["model"] for each in model.requests] == ["special"] * 4 + ["other"]
    assert all("be-brief" in each.text for each in model.requests[:3])
    echo = await memory.run("first", agent=command("cat"))
    assert (await memory.run("second", resume=echo.run_id, check=True)).stdout == "second"


async def test_the_command_line_without_a_daemon_and_the_announce_command(new_daemon, model, tmp_path):
    config = """[announce]\ncommand = 'cat >>announced; printf "%s\\n" "$CODEWORK_TEXT" >>lines'"""
    daemon = new_daemon(env=model.env, config=config)
    odd = Reply(calls=[Call("ask", {"question": "$(touch x) or `y`?"})])
    model.script(ASK, odd, Reply("Done."), Reply("Again."))
    with Pty(
        [CODEWORK, "run", "Go", "--ask", "--name", "paint", "--session", "s"], daemon.env, tmp_path
    ) as pty:
        pty.expect("Which colour?")
        pty.expect("type the answer")
        pty.type("typed-answer\r")
        pty.expect("type the answer")
        [run] = json.loads(daemon.cli("runs", "--json").stdout)["runs"]
        assert "asks: $(touch x)" in daemon.cli("status").stdout
        assert "is delivered" in daemon.cli("send", run["runId"], "sent-answer", "--wait").stdout
        assert pty.wait() == 0
    assert all(text in model.requests[2].text for text in ("typed-answer", "sent-answer"))
    lines = ["paint asks: $(touch x) or `y`?", "paint asks: Which colour?", "paint succeeded"]
    assert sorted((daemon.home / "lines").read_text().splitlines()) == lines
    announced = [json.loads(line) for line in (daemon.home / "announced").read_text().splitlines()]
    assert {each["run"]["runId"] for each in announced} == {run["runId"]}

    with Pty([CODEWORK, "interactive", "--session", "s", "-d", "memory"], daemon.env, tmp_path) as pty:
        pty.expect("you> ")
        pty.type("More\r")
        pty.expect("Again.")
        pty.expect("you> ")
        pty.type("\x04")
        assert pty.wait() == 0
    assert "sent-answer" in model.requests[3].text


async def test_a_message_of_a_million_characters_and_an_announce_command_that_hangs(new_daemon, model):
    daemon = new_daemon(env=model.env, config="[announce]\ncommand = 'exec sleep 600'\ntimeout_seconds = 0.1")
    model.script(ASK, Reply("Done."))
    text = "é\0 \r\n" * 200_000

    async def killed_twice():
        return daemon.log().count("announce.command took over") == 2

    async with daemon.start().connect() as client:
        run = await client.start_run("Go", ask=True, agent={"contextTokens": 10**6})
        await run.question()
        await run.send(text)
        await run.wait(check=True)
        await eventually(killed_twice)
    assert text in model.requests[1].text
