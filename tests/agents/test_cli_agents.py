"""The five real CLI agents, in real containers whose whole network is a loopback with the scripted model."""

import asyncio
import base64
import json
import math
import re
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from codework_client import DriverChoice, claude_code, codex, command, errors, gemini, opencode, pi
from codework_server.prices import Prices
from tests.daemons import CODEWORK, serving
from tests.rigs.repositories import git

from .keyboard import Pty
from .model import KEY, Call, Failure, ModelServer, Reply, bash
from .real_agents import agent_options
from .steps import DONE, asked, committing, events_of, subjects, until

MODEL = "claude-opus-5-5"
AGENTS = {
    "claude-code": lambda url: claude_code(MODEL, base_url=url, effort="low", env={"ANTHROPIC_API_KEY": KEY}),
    "codex": lambda url: codex(
        "gpt-6.2-sol", base_url=f"{url}/v1", effort="low", env={"OPENAI_API_KEY": KEY}
    ),
    "pi": lambda url: pi(f"anthropic/{MODEL}", base_url=url, effort="low", env={"ANTHROPIC_API_KEY": KEY}),
    "opencode": lambda url: opencode(
        f"anthropic/{MODEL}", base_url=f"{url}/v1", env={"ANTHROPIC_API_KEY": KEY}
    ),
    "gemini": lambda url: gemini("gemini-2.5-pro", base_url=url, env={"GEMINI_API_KEY": KEY}),
}
README = "/workspace/README.md"
REPLACEMENT = {"file_path": README, "old_string": "hello", "new_string": "bye"}
EDITS = {
    "claude-code": [Call("Read", {"file_path": README}), Call("Edit", REPLACEMENT)],
    "codex": [],
    "pi": [Call("edit", {"path": README, "edits": [{"oldText": "hello", "newText": "bye"}]})],
    "opencode": [Call("edit", {"filePath": README, "oldString": "hello", "newString": "bye"})],
    "gemini": [Call("replace", {**REPLACEMENT, "instruction": "Say bye."})],
}


@pytest.fixture(scope="module")
def daemon(docker_engine):
    with serving(env=docker_engine.env) as shared:
        yield shared


@pytest.fixture
def model(docker_engine):
    with ModelServer(docker_engine.listen()) as server:
        yield server


@pytest.fixture(params=AGENTS)
def agent(request, model):
    return AGENTS[request.param](model.url)


@pytest.fixture
def container(agent_clis, client, docker_engine, repository):
    options = agent_options(docker_engine)

    @asynccontextmanager
    async def create(branch="agent/fix-42", **more):
        choice = DriverChoice("docker", options)
        async with await client.create_sandbox(sandbox=choice, branch=branch, cwd=repository, **more) as made:
            yield made

    return create


async def test_success_then_resume_and_a_fork_elsewhere(client, container, model, agent):
    async with container() as sandbox:
        model.script(Reply("Working.", [bash(f"{committing('a')}; echo '{DONE}'")]), Reply("first-answer"))
        first = await sandbox.run(f"- Say {DONE} when done.", agent=agent, check=True)
        assert (subjects(first), first.completion_signal) == (["a"], None)
        assert first.stdout.split() == ["Working.", "first-answer"]
        assert (first.usage.input_tokens, first.usage.output_tokens) == (200, 20)
        call, result = [event for event in await events_of(client, first) if event.call_id]
        assert (call.type, result.type, call.call_id) == ("tool.call", "tool.result", result.call_id)
        assert "git commit" in json.dumps(call.input) and DONE in result.text

        model.script(Reply(f"second-answer {DONE}"))
        second = await sandbox.run("More", agent=agent, resume=first.run_id, max_iterations=2, check=True)
        assert "first-answer" in model.requests[0].text
        assert (second.completion_signal, second.usage.input_tokens, second.commits) == (DONE, 100, [])
        assert second.usage.cost_usd == pytest.approx(first.usage.cost_usd / 2) != 0

    async with container("agent/other") as sandbox:
        model.script(Reply("third-answer"))
        third = await sandbox.run("Again", agent=agent, resume=first.run_id, fork=True, check=True)
        assert "first-answer" in model.requests[0].text and "second-answer" in model.requests[0].text
        assert (third.usage.input_tokens, third.stdout.strip()) == (100, "third-answer")


async def test_a_refused_key_after_a_commit_and_an_edit(client, container, model, agent):
    steps = [Reply(calls=[call]) for call in (bash(committing("a")), *EDITS[agent.kind])]
    model.script(*steps, Failure(401, "invalid x-api-key", times=math.inf))
    async with container() as sandbox:
        result = await sandbox.run("Go", agent=agent)
    assert (result.status, result.error.kind, subjects(result)) == ("failed", "authentication", ["a"])
    changes = [
        (event.change.old_text, event.change.new_text)
        for event in await events_of(client, result)
        if event.change
    ]
    assert changes == [("hello", "bye")] * bool(EDITS[agent.kind])


@pytest.mark.parametrize("kind", ["claude-code", "codex", "gemini"])
async def test_a_cancelled_run_has_a_cost_and_the_next_does_not_repeat_it(container, model, kind):
    agent = AGENTS[kind](model.url)
    if kind == "codex":
        agent.model = None
    model.script(Reply(calls=[bash("true")]), Reply(hangs=True), Reply("Back."))

    async with container() as sandbox:
        run = await sandbox.start_run("Go", agent=agent)
        await asked(model, 2)
        if kind == "claude-code":
            await until(run, "usage")
        used = (await run.cancel()).usage
        assert (used.input_tokens, used.unpriced_tokens) == (100, 0) and used.cost_usd > 0
        used = (await sandbox.run("On", agent=agent, resume=run.id, check=True)).usage
        assert (used.input_tokens, used.unpriced_tokens) == (100, 0) and used.cost_usd > 0
        if agent.model:
            assert used.cost_usd == pytest.approx(Prices({}).cost(agent.model, used))


async def test_a_message_reaches_the_agent_once_and_cuts_no_tool_short(client, container, model, agent):
    waits = "touch /tmp/began; until [ -e /tmp/go ]; do sleep 0.1; done; echo whole-$((1 + 1))"

    def answer(request):
        # Without the message it would never end, so the agent has to be stopped for it.
        return Reply("Turned.") if "turn-left" in request.text else Reply(hangs=True)

    model.script(Reply("first-words", [bash(waits)]), answer, answer)
    async with container() as sandbox:
        run = await sandbox.start_run("Go", agent=agent)
        await sandbox.exec("until [ -e /tmp/began ]; do sleep 0.1; done")
        await run.send("turn-left")
        if streams := agent.kind in ("claude-code", "pi"):
            await sandbox.exec("until [ -e /tmp/codework-*/input-0 ]; do sleep 0.1; done; sleep 1")
        await sandbox.exec("touch /tmp/go")
        result = await run.wait(check=True)
    last = model.requests[-1].text
    assert (last.count("turn-left"), "whole-2" in last, "first-words" in last) == (1, True, True)
    assert [each.status for each in result.messages] == ["delivered"]
    assert (len(result.iterations), result.usage.input_tokens, result.usage.output_tokens) == (1, 200, 20)
    stops = [event for event in await events_of(client, result) if "Stopping" in (event.text or "")]
    assert len(stops) == (not streams)


async def test_claude_code_takes_a_message_during_its_last_reply_and_keeps_its_session(container, model):
    agent = AGENTS["claude-code"](model.url)
    model.script(Reply("First.", pings=2), Reply("Second."), Reply("Third."))
    async with container(env=agent.env) as sandbox:
        run = await sandbox.start_run("Go", agent=agent)
        await asked(model, 1)
        await run.send("one-more")
        result = await run.wait(check=True)
        assert (result.stdout.split(), result.messages[0].status) == (["First.", "Second."], "delivered")
        assert (result.usage.input_tokens, result.usage.output_tokens) == (200, 20)
        assert result.usage.cost_usd == pytest.approx(Prices({}).cost(MODEL, result.usage))
        assert (await sandbox.run("On", session_id=result.session_id, check=True)).agent == "claude-code"
    assert (model.requests[2].body["model"], model.requests[2].text.count("one-more")) == (MODEL, 1)


async def test_the_agent_asks_and_waits_for_approval_or_says_that_it_cannot(container, model, agent):
    def ask(request):
        if program := re.search(r"bash (\S+/ask) ", request.text):
            return Reply(calls=[bash(f"bash {program[1]} 'Which colour?'")])
        if agent.kind == "codex":
            code = 'text(await tools.mcp__codework__ask({question: "Which colour?"}));'
            return Reply(calls=[Call("exec", code)])
        [name] = [name for name in request.tools if "codework" in name]
        return Reply(calls=[Call(name, {"question": "Which colour?"})])

    options = {"agent": agent, "ask": True, "require_approval": {"commands": ["touch"]}}
    touches = [Reply(calls=[bash(f"touch {name}")]) for name in ("refused", "allowed")]
    async with container() as sandbox:
        if agent.kind not in ("claude-code", "pi"):
            with pytest.raises(errors.InvalidParams, match="cannot be made to wait"):
                await sandbox.start_run("Go", **options)
            options["require_approval"], touches = None, []
        model.script(ask, *touches, Reply("Done."))
        run = await sandbox.start_run("Go", **options)
        for text, answer in [("Which colour?", "sea-green"), ("refused", "not-that"), ("allowed", "yes")][
            : 1 + len(touches)
        ]:
            assert text in (await run.question()).text
            await run.send(answer)
        result = await run.wait(check=True)
        assert (await sandbox.exec("ls refused allowed")).stdout == "allowed\n" * bool(touches)
    assert {each.status for each in result.messages} == {"delivered"}
    assert "sea-green" in model.requests[1].text and ("not-that" in model.requests[-1].text) == bool(touches)


async def test_a_terminal_takes_over_a_run_and_the_session_keeps_what_was_said(
    daemon, container, model, tmp_path
):
    agent = AGENTS["pi"](model.url)
    model.script(
        Reply("unattended-words", [bash("true")]), Reply(hangs=True), Reply("by-hand"), Reply("Back.")
    )
    async with container(env=agent.env) as sandbox:
        run = await sandbox.start_run("Go", agent=agent)
        await asked(model, 2)
        with Pty(
            [CODEWORK, "interactive", "--session", run.info.session_id, "Hello"], daemon.env, tmp_path
        ) as pty:
            await asyncio.to_thread(pty.expect, "by-hand")
            with pytest.raises(errors.SandboxBusy, match="open on a terminal"):
                await sandbox.start_run("Go", resume=run.id)
            pty.type("\x04")
            assert await asyncio.to_thread(pty.wait) == 0
        assert (await run.wait()).status == "cancelled"
    async with container("agent/other", env=agent.env) as sandbox:
        await sandbox.run("On", resume=run.id, check=True)
    assert "unattended-words" in model.requests[2].text and "by-hand" in model.requests[3].text


async def test_a_megabyte_prompt(container, model, agent):
    prompt = "word " * 200_000 + "end"
    model.script(Reply("Read."))
    async with container() as sandbox:
        await sandbox.run(prompt, agent=agent, check=True)
    assert prompt in model.requests[0].text


async def test_a_prompt_beyond_what_codex_takes_is_a_file(container, model):
    def count(request):
        path = request.text.partition("Read all of it in ")[2].partition(",")[0]
        return Reply(calls=[bash(f"wc -c <{path}")])

    model.script(count, Reply("Read."))
    async with container() as sandbox:
        await sandbox.run("x" * 1_234_567, agent=AGENTS["codex"](model.url), check=True)
    assert "1234567" in model.requests[1].text


async def test_implement_then_review_in_one_warm_container(
    container, model, docker_engine, repository, tmp_path
):
    (tmp_path / "prompt.md").write_text("Fix issue {{ISSUE}} on {{SOURCE_BRANCH}}. !`cat /tmp/installed`")
    hooks = {"sandbox": {"onSandboxReady": [{"command": "echo warm >>/tmp/installed"}]}}
    model.script(
        *(Reply(calls=[bash(committing("a"))]), Reply("More to do.")),
        *(Reply(calls=[bash(committing("b"))]), Reply(DONE)),
        *(Reply(calls=[bash(committing("review"))]), Reply("Looks good.")),
    )
    with pytest.raises(ZeroDivisionError):
        async with container(hooks=hooks) as sandbox:
            identity = "cat /tmp/installed; cut -d' ' -f22 /proc/1/stat"
            before = (await sandbox.exec(identity)).stdout
            options = {
                "prompt_file": tmp_path / "prompt.md",
                "prompt_args": {"ISSUE": 42},
                "max_iterations": 5,
            }
            work = await sandbox.run(agent=AGENTS["claude-code"](model.url), **options)
            assert (await sandbox.exec("test -e a -a -e b")).exit_code == 0
            review = await sandbox.run("Review", agent=AGENTS["codex"](model.url))
            assert (await sandbox.exec(identity)).stdout == before
            raise ZeroDivisionError
    assert "Fix issue 42 on agent/fix-42. warm" in model.requests[0].text
    assert (subjects(work), len(work.iterations), subjects(review)) == (["a", "b"], 2, ["review"])
    assert git(repository, "log", "--format=%s", "agent/fix-42").split() == ["review", "b", "a", "Start"]
    assert sandbox.closed.preserved_worktree_path is None


async def test_claude_goes_on_through_a_crash_of_the_daemon(daemon, container, model):
    step = bash(f"until [ -e .env ]; do sleep 0.05; done; {committing('a')}")
    model.script(Reply("Before.", [step]), Reply("After."), Reply(DONE))
    async with container() as sandbox:
        run = await sandbox.start_run("Go", agent=AGENTS["claude-code"](model.url), max_iterations=3)
        await until(run, "tool.call")
        daemon.kill()
        Path(sandbox.worktree_path, ".env").touch()
        await asyncio.to_thread(daemon.start)
        result = await run.wait(check=True)
        calls = [event.type async for event in run.events() if event.call_id]
    assert (result.stdout.split(), subjects(result)) == (["Before.", "After.", DONE], ["a"])
    assert (calls, result.usage.input_tokens, result.usage.output_tokens) == (
        ["tool.call", "tool.result"],
        300,
        30,
    )


async def test_each_agents_own_interface_starts(client, container, agent):
    async with container() as sandbox:
        terminal_id = (
            await client.terminal_open(sandbox_id=sandbox.id, agent=agent, prompt="-first")
        ).terminal_id
        seen = b""
        while b"\x1b[?2004h" not in seen:  # Each of them turns on bracketed paste.
            output = await client.terminal_read(terminal_id=terminal_id, offset=len(seen), wait_ms=60_000)
            seen += output.data
            assert output.data and not output.ended, seen
        await client.terminal_close(terminal_id=terminal_id)


async def test_claude_waits_out_a_rate_limit(container, model):
    agent = AGENTS["claude-code"](model.url)
    agent.env["CLAUDE_CODE_MAX_RETRIES"] = "0"
    model.script(Failure(429), Reply(calls=[bash("echo first")]), Failure(429), Reply("Done."))
    async with container() as sandbox:
        assert (await sandbox.run("Go", agent=agent)).error.kind == "rate_limit"
        await sandbox.run("Go", agent=agent, rate_limit_wait_seconds=0.5, check=True)
    assert "echo first" in model.requests[-1].text


async def test_claude_with_a_subscription_and_the_users_settings(daemon, container, model):
    folder = Path(daemon.env["HOME"], ".claude")
    folder.mkdir()
    (folder / "CLAUDE.md").write_text("I like short names.")
    options = {"base_url": model.url, "env": {"CLAUDE_CODE_OAUTH_TOKEN": KEY}}
    model.script(Reply("One."), Reply("Two."))
    async with container() as sandbox:
        await sandbox.run("Go", agent=claude_code(MODEL, **options), check=True)
        await sandbox.run("Go", agent=claude_code(MODEL, **options, user_settings=True), check=True)
    assert model.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert ["I like short names." in request.text for request in model.requests] == [False, True]


async def test_codex_with_the_hosts_login(daemon, container, model):
    claims = base64.urlsafe_b64encode(json.dumps({"exp": 2**33}).encode()).decode().rstrip("=")
    token = f"e30.{claims}.signature"
    tokens = {"id_token": token, "access_token": token, "refresh_token": KEY, "account_id": "account"}
    login = Path(daemon.env["HOME"], ".codex", "auth.json")
    agent = codex("gpt-test", base_url=f"{model.url}/v1", login=True)
    model.script(Reply(f"Logged in with {token}"))
    async with container() as sandbox:
        assert "auth.json is missing" in (await sandbox.run("Go", agent=agent)).error.message
        login.parent.mkdir()
        login.write_text(json.dumps({"tokens": tokens, "last_refresh": "2200-01-01T00:00:00Z"}))
        assert (await sandbox.run("Go", agent=agent, check=True)).stdout == "Logged in with [redacted]\n"
    assert model.requests[0].headers["authorization"] == f"Bearer {token}"


async def test_an_agent_with_no_key(container, agent):
    agent.env = {}
    async with container() as sandbox:
        error = (await sandbox.run("Go", agent=agent)).error
    assert error.kind == "authentication" and "_API_KEY" in error.message


async def test_failures_that_only_a_container_has(new_daemon, engine, repository):
    choice = DriverChoice(engine.name, engine.options(memoryBytes=64 << 20))
    async with (
        new_daemon(env=engine.env).start().connect() as client,
        await client.create_sandbox(sandbox=choice, branch="small", cwd=repository) as sandbox,
    ):
        missing = await sandbox.run("Go", agent=codex())
        greedy = await sandbox.run("Go", agent=command(f"{committing('a')}; exec tail /dev/zero"))
    assert missing.error.kind == "agent_not_installed" and "@openai/codex" in missing.error.message
    assert (greedy.error.kind, subjects(greedy)) == ("out_of_memory", ["a"])
