"""A home that the release's daemon left, in the middle of its work, is adopted whole."""

import json
from pathlib import Path

import pytest

from codework_client import DriverChoice, builtin, command
from tests.agents.model import Reply, bash
from tests.agents.steps import DONE, committing, subjects
from tests.rigs.repositories import git, make_repository

AGENT = f"""
    n=$(git rev-list --count HEAD); echo "begin $n"
    until [ -e .env ]; do sleep 0.05; done
    git commit -q --allow-empty -m "step $n"; [ $n = 1 ] || echo '{DONE}'
"""
LEAVE = """
import json, sys
from codework_client import DriverChoice, builtin, command, connect_blocking, sqldb

repository, driver, options, agent, first = sys.argv[1:]
real = {"sandbox": DriverChoice(driver, json.loads(options)), "cwd": repository}
with connect_blocking() as client:
    kept = client.create_sandbox(sandbox=sqldb(persist=True), sandbox_id="kept", env={"COLOUR": "teal"})
    kept.exec("echo old >notes; seq 100000 >large")
    kept.snapshot("first")
    kept.session("talk").run("Renew the notes", agent=builtin("anthropic/scripted"), name="renew", check=True)

    closed = client.create_sandbox(branch="preserved", **real)
    closed.run("Commit", agent=command(first), name="ended", check=True)
    closed.write("draft", "unsaved")
    assert closed.close().preserved_worktree_path

    live = client.create_sandbox(sandbox_id="live", branch="agent/live", **real)
    live.write("untracked", "before")
    live.snapshot("early")
    live.write("untracked", "after")
    run = live.start_run("Go", agent=command(agent), name="going", max_iterations=5)
    next(event for event in run.events() if event.type == "text")
"""


@pytest.fixture(params=["local", "docker"])
def driver(request):
    """Its name, its options and its engine."""
    if request.param == "local":
        return "local", {}, None
    engine = request.getfixturevalue("docker_engine")
    return "docker", engine.options(), engine


async def test_it_is_adopted_whole(release, run_python, new_daemon, model, driver):
    name, options, engine = driver
    daemon = new_daemon(env=model.env | (engine.env if engine else {}))
    repository = make_repository(daemon.folder / "project")

    def containers():
        return engine.containers(**{"codework.home": str(daemon.home)}) if engine else []

    model.script(Reply("Editing.", [bash("echo new >notes")]), Reply("Done."))
    daemon.start(command=[release.codework])
    arguments = [repository, name, json.dumps(options), AGENT, committing("first")]
    run_python(release.python, "-c", LEAVE, *arguments, daemon=daemon)
    before = containers()
    assert len(before) == bool(engine)
    daemon.kill()

    async with daemon.start().connect() as client:
        runs = {each.name: await client.attach_run(each.run_id) for each in (await client.run_list()).runs}
        live = await client.attach("live")
        await live.write(".env", "")
        result = await runs["going"].wait()
        said = f"begin 1\nbegin 2\n{DONE}\n"
        assert (result.status, result.stdout, subjects(result)) == ("succeeded", said, ["step 1", "step 2"])
        assert "".join([each.text async for each in runs["going"].events() if each.type == "text"]) == said
        assert containers() == before
        assert git(repository, "log", "-1", "--format=%s", "agent/live") == "step 2"
        assert await live.read("untracked") == "after"
        await runs["going"].undo()
        assert git(repository, "rev-parse", "agent/live") == git(repository, "rev-parse", "main")
        await live.restore("early")
        assert Path((await live.close()).preserved_worktree_path, "untracked").read_text() == "before"

        assert subjects(runs["ended"].info) == ["first"]
        assert "+first" in (await runs["ended"].diff()).patch
        again = {"sandbox": DriverChoice(name, options), "cwd": repository, "branch": "preserved"}
        async with await client.create_sandbox(**again) as reopened:
            assert await reopened.read("draft") == "unsaved"
            await reopened.run("Commit", agent=command("git add draft && git commit -qm Saved"), check=True)
        assert git(repository, "log", "--format=%s", "preserved").split() == ["Saved", "first", "Start"]
        assert containers() == []

        kept = await client.attach("kept")
        assert (await kept.exec("echo $COLOUR; cat notes; wc -l <large")).stdout == "teal\nnew\n100000\n"
        assert "-old\n+new\n" in (await runs["renew"].diff()).patch
        model.script(Reply("Again."))
        await (await client.attach_session("talk")).run("Go on", agent=builtin("anthropic/scripted"))
        assert "Renew the notes" in model.requests[0].text
        await kept.restore("first")
        assert await kept.read("notes") == "old\n"
    assert "Traceback" not in daemon.log()
