"""Runs through the end of their daemon."""

import asyncio
import random
import signal
from pathlib import Path

import pytest

from codework_client import DriverChoice, command, local, sqldb
from tests.rigs.repositories import git

from .model import Call, Reply, bash
from .steps import DONE, asked, committing, subjects, until


async def restart(daemon, how=signal.SIGKILL):
    await asyncio.to_thread(daemon.stop, how)
    await asyncio.to_thread(daemon.start)


@pytest.fixture(params=["local", "docker"])
def place(request, new_daemon):
    """A daemon, and a driver whose processes outlive it."""
    if request.param == "local":
        return new_daemon().start(), local()
    engine = request.getfixturevalue("docker_engine")
    return new_daemon(env=engine.env).start(), DriverChoice("docker", engine.options())


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
async def test_a_streaming_client_sees_every_event_once(place, repository, how):
    daemon, driver = place
    script = f"""
        n=$(git rev-list --count HEAD); echo "begin $n"
        [ $n = 1 ] && {{ printf '\\303'; until [ -e .env ]; do sleep 0.05; done; printf '\\251\\n'; }}
        git commit -q --allow-empty -m "step $n"; [ $n = 1 ] || echo '{DONE}'
    """
    async with daemon.connect(reconnect_seconds=120) as client:
        sandbox, seen = await client.create_sandbox(sandbox=driver, branch="long", cwd=repository), []
        run = await sandbox.start_run("go", agent=command(script), max_iterations=5)
        waiting = asyncio.create_task(run.wait(on_event=seen.append))
        await until(run, "text", "begin 1")
        await asyncio.to_thread(daemon.stop, how)
        Path(sandbox.worktree_path, ".env").touch()  # The agent ends while no daemon runs.
        await asyncio.to_thread(daemon.start)
        result = await waiting
        await sandbox.close()
    said = f"begin 1\né\nbegin 2\n{DONE}\n"
    assert (result.status, result.stdout, subjects(result)) == ("succeeded", said, ["step 1", "step 2"])
    assert [event.seq for event in seen] == list(range(1, len(seen) + 1))
    assert "".join(event.text for event in seen if event.type == "text") == said
    assert (
        Path(result.log_path).read_text() == f"begin 1\né\n--- iteration 2\nbegin 2\n{DONE}\n--- succeeded\n"
    )


async def test_kills_at_random_moments_repeat_and_lose_nothing(new_daemon, repository):
    daemon, chance = new_daemon().start(), random.Random(4)
    script = """
        n=$(git rev-list --count HEAD)
        for i in $(seq 20); do echo "$n.$i"; sleep 0.01; done
        git commit -q --allow-empty -m $n
    """
    async with daemon.connect(reconnect_seconds=120) as client:
        options = {
            "sandbox": local(),
            "cwd": repository,
            "branch_strategy": "merge-to-head",
            "max_iterations": 6,
        }
        run = await client.start_run("go", agent=command(script), **options)
        for _ in range(8):
            await asyncio.sleep(chance.uniform(0, 0.4))
            await restart(daemon)
        result = await run.wait()
        assert await client.sandboxes() == []
    assert (result.error, subjects(result)) == (None, list("123456"))
    assert result.stdout.split() == [f"{n}.{i}" for n in range(1, 7) for i in range(1, 21)]
    assert git(repository, "rev-parse", "main") == result.commits[-1].sha


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
async def test_the_builtin_agent_goes_on_and_repeats_no_call(new_daemon, model, how):
    daemon = new_daemon(env=model.env, config="[server]\nshutdown_seconds = 0.1").start()
    model.script(
        Reply(
            "first-answer", [bash("echo kept >/work"), bash("echo once >>/work; sleep 600"), bash("rm /work")]
        ),
        Reply(calls=[bash("cat /work")]),
        Reply("Done."),
    )
    async with daemon.connect(reconnect_seconds=120) as client:
        sandbox = await client.create_sandbox(sandbox=sqldb(persist=True))
        run = await sandbox.start_run("Go")
        await until(run, "tool.call", "sleep")
        await restart(daemon, how)
        result = await run.wait(check=True)
        calls = [event.type async for event in run.events() if event.call_id]
        assert await sandbox.read("/work") in ("kept\n", "kept\nonce\n")
    assert (calls, result.usage.input_tokens) == (["tool.call", "tool.result"] * 4, 300)
    assert all(text in model.requests[1].text for text in ("first-answer", "was not repeated", "did not run"))
    assert "kept\n" in model.requests[2].text and model.refused == []


async def test_a_question_an_approval_and_a_message_outlive_the_daemon(new_daemon, model):
    daemon = new_daemon(config="[server]\nshutdown_seconds = 0.1").start()
    calls = [Call("ask", {"question": "Which?"}), bash("echo pushed >>/log")]
    model.script(Reply(calls=calls), Reply(hangs=True), Reply("Done."), Reply("Noted."))
    async with daemon.connect(reconnect_seconds=120) as client:
        sandbox = await client.create_sandbox(sandbox=sqldb(persist=True))
        options = {"ask": True, "require_approval": {"tools": ["bash"]}, "agent": {"env": model.env}}
        run = await sandbox.start_run("Go", **options)
        for answer, how in (("the-blue-one", signal.SIGTERM), ("yes", signal.SIGKILL)):
            question = await run.question()
            await restart(daemon, how)
            assert (await run.refresh()).waiting_for == question
            await run.send(answer)
        await asked(model, 2)
        await run.send("and-tidy-up")
        await restart(daemon)
        result = await run.wait(check=True)
        assert await sandbox.read("/log") == "pushed\n"
    assert [each.status for each in result.messages] == ["delivered"] * 3
    assert [model.requests[-1].text.count(each) for each in ("the-blue-one", "and-tidy-up")] == [1, 1]
    assert not list(daemon.home.rglob("request.json"))


async def test_a_command_waits_for_its_answer_through_a_kill(place, repository):
    daemon, driver = place
    async with daemon.connect(reconnect_seconds=120) as client:
        agent = command('echo "got $("$CODEWORK_ASK" Which one?)"')
        run = await client.start_run(
            "go", agent=agent, ask=True, sandbox=driver, branch="asks", cwd=repository
        )
        question = await run.question()
        await restart(daemon)
        await run.send("é 'this' $one", question_id=question.question_id)
        result = await run.wait(check=True)
    assert (question.text, result.stdout) == ("Which one?", "got é 'this' $one\n")
    assert [each.status for each in result.messages] == ["delivered"]


async def test_a_one_shot_in_memory_keeps_its_patch_through_a_graceful_stop(new_daemon, model):
    daemon = new_daemon(env=model.env, config="[server]\nshutdown_seconds = 0.1").start()
    model.script(*[Reply(calls=[bash("echo kept >/work")]), Reply(hangs=True)] * 2)
    async with daemon.connect(reconnect_seconds=120) as client:
        for how, files in ((signal.SIGTERM, 1), (signal.SIGKILL, None)):
            run = await client.start_run("Go")
            await until(run, "tool.result")
            while len(model.requests) % 2:
                await asyncio.sleep(0.01)
            await restart(daemon, how)
            result = await run.wait()
            assert (result.error.kind, result.files_changed) == ("interrupted", files)
            assert [event.type async for event in run.events()][-2:] == ["iteration.ended", "run.ended"]


@pytest.mark.parametrize("blow", ["kill", "remove"])
async def test_a_run_whose_container_dies_fails_with_its_commits(new_daemon, docker_engine, repository, blow):
    async with new_daemon(env=docker_engine.env).start().connect() as client:
        driver, agent = (
            DriverChoice("docker", docker_engine.options()),
            command(f"{committing('a')}; echo $HOSTNAME; sleep 600"),
        )
        run = await client.start_run("go", agent=agent, sandbox=driver, branch="doomed", cwd=repository)
        container = (await until(run, "text")).text.strip()
        if blow == "kill":
            docker_engine.api.kill(container)
        else:
            docker_engine.api.remove_container(container, force=True)
        result = await run.wait()
        assert await client.sandboxes() == []
    assert (result.status, subjects(result)) == ("failed", ["a"]), result
    assert git(repository, "rev-parse", "doomed") == result.commits[0].sha


async def test_with_no_daemon_left_a_command_can_still_cancel_the_agent(new_daemon, repository):
    daemon = new_daemon().start()
    async with daemon.connect() as client:
        agent = command(f"{committing('a')}; echo $$; exec sleep 600")
        run = await client.start_run("go", agent=agent, sandbox=local(), branch="left", cwd=repository)
        pid = int((await until(run, "text")).text)
    daemon.kill()
    assert "running" in daemon.cli("runs").stdout
    said = daemon.cli("cancel", run.id).stdout
    assert "cancelled" in said and git(repository, "rev-parse", "left")[:10] in said
    status = Path(f"/proc/{pid}/stat")
    assert not status.exists() or ") Z" in status.read_text()
