"""`codework acp`, driven by the SDK's own client."""

import asyncio
import json
import math
import re
from contextlib import asynccontextmanager
from pathlib import Path

import acp
import pytest
from acp import schema

from tests.agents.model import KEY, Call, Failure, Reply, bash
from tests.daemons import CODEWORK, serving
from tests.rigs.repositories import git

from .advice import follow

MODEL = ("--model", "anthropic/claude-test")
EDIT = Call("edit", {"path": "src/app.py", "old_text": "old", "new_text": "new"})


def write(path, content):
    return Call("write", {"path": path, "content": content})


class Editor:
    def __init__(self, log):
        self.log, self.updates, self.agent, self.process = log, [], None, None
        self._changed = asyncio.Event()

    async def session_update(self, session_id, update, **_):
        self.updates.append(update)
        self._changed.set()

    async def request_permission(self, tool_call, **_):
        choice = "allow" if "allowed" in tool_call.title else "refuse"
        return schema.RequestPermissionResponse(
            outcome=schema.AllowedOutcome(outcome="selected", option_id=choice)
        )

    async def new(self, cwd, **more):
        return (await self.agent.new_session(cwd=str(cwd), **{"mcp_servers": [], **more})).session_id

    async def load(self, cwd, session):
        await self.agent.load_session(cwd=str(cwd), session_id=session, mcp_servers=[])

    async def ask(self, session, *blocks):
        self.updates.clear()
        prompt = [schema.TextContentBlock(text=each) if isinstance(each, str) else each for each in blocks]
        return (await self.agent.prompt(session_id=session, prompt=prompt)).stop_reason

    def of(self, kind):
        return [update for update in self.updates if update.session_update == kind]

    async def until(self, kind):
        while not self.of(kind):
            self._changed.clear()
            await self._changed.wait()

    @property
    def text(self):
        return "".join(update.content.text for update in self.of("agent_message_chunk"))


@pytest.fixture
def editor(tmp_path):
    @asynccontextmanager
    async def start(daemon, *flags):
        opened = Editor(tmp_path / "stderr")
        with opened.log.open("w") as stderr:
            how = {"env": daemon.env, "transport_kwargs": {"stderr": stderr, "shutdown_timeout": 60}}
            async with acp.spawn_agent_process(opened, CODEWORK, "acp", *flags, **how) as spawned:
                opened.agent, opened.process = spawned
                hello = await opened.agent.initialize(protocol_version=acp.PROTOCOL_VERSION)
                assert hello.agent_capabilities.load_session
                yield opened
        assert "Traceback" not in opened.log.read_text(), opened.log.read_text()

    return start


@pytest.fixture(scope="module")
def daemon(model_server):
    """Its tests leave no sandbox in it."""
    with serving(env=model_server.env) as shared:
        yield shared


@pytest.fixture
def embedded(new_daemon, model):
    return new_daemon(env=model.env)


async def test_a_turn_on_a_copy(editor, embedded, model, project):
    model.script(
        Reply("I will change the greeting.", calls=[EDIT, write("/docs/new.md", "new\n")]),
        Reply(calls=[bash("echo '``` ![x](y)'; ls .env")]),
        Reply("All done."),
        Reply("Nothing to do."),
    )
    async with editor(embedded, *MODEL) as zed:
        server = schema.McpServerStdio(name="x", command="/bin/true", args=[], env=[])
        session = await zed.new(project, mcp_servers=[server])
        link = schema.ResourceContentBlock(name="app.py", uri=(project / "src/app.py").as_uri())
        attached = schema.TextResourceContents(uri=(project / "README.md").as_uri() + "#L1", text="unsaved")
        blocks = ["Fix", link, "as in ", schema.EmbeddedResourceContentBlock(resource=attached)]
        assert await zed.ask(session, *blocks) == "end_turn"
        assert "Fix /src/app.py as in /README.md#L1" in model.requests[0].text
        assert "unsaved" in model.requests[0].text

        assert "I will change the greeting." in zed.text
        assert "MCP servers are outside the sandbox" in zed.text
        calls, results = zed.of("tool_call"), zed.of("tool_call_update")
        assert [(call.kind, call.title) for call in calls[:2]] == [
            *(("edit", "edit src/app.py"), ("edit", "write /docs/new.md"))
        ]
        assert [each.tool_call_id for each in calls] == [each.tool_call_id for each in results]
        assert [each.status for each in results] == ["completed", "completed", "failed"]
        assert [
            (each.content[0].path, each.content[0].old_text, each.content[0].new_text) for each in results[:2]
        ] == [
            (str(project / "src/app.py"), "print('old')\n", "print('new')\n"),
            (str(project / "docs/new.md"), None, "new\n"),
        ]
        assert results[2].content[0].content.text.startswith("````\n``` ![x](y)\n")

        assert git(project, "status", "--short") == ""
        follow(zed.text, "this turn's changes, to 2 files", embedded)
        assert git(project, "status", "--short") == "M src/app.py\n?? docs/"

        assert await zed.ask(session, "And now?") == "end_turn"
        assert zed.text == "Nothing to do." and "All done." in model.requests[-1].text


async def test_a_loaded_session_has_its_conversation_and_its_unapplied_changes(
    editor, embedded, model, project
):
    turns = [[write("applied", "a\n")], [EDIT], [write("README.md", "the agent's\n")]]
    model.script(*(reply for calls in turns for reply in (Reply(calls=calls), Reply("Done."))))
    prompts = ["One. " * 100, "Two.", "Three."]
    async with editor(embedded, *MODEL) as zed:
        session = await zed.new(project)
        await zed.ask(session, prompts[0])
        follow(zed.text, "Apply them with", embedded)
        await zed.ask(session, prompts[1])
        await zed.ask(session, prompts[2])
        zed.process.kill()
    (project / "README.md").write_text("the user's\n")

    model.script(Reply(calls=[bash("cat applied src/app.py README.md")]), Reply("Seen."))
    async with editor(embedded, *MODEL) as zed:
        await zed.load(project, session)
        assert [each.content.text for each in zed.of("user_message_chunk")] == prompts
        assert [each.content[0].type for each in zed.of("tool_call_update")] == ["diff"] * 3
        assert zed.text.count("Done.") == 3 and zed.text.count("are not made again") == 1
        assert "+the agent's" in follow(zed.text, "are not made again", embedded)
        await zed.ask(session, "Look.")
        assert "Two." in model.requests[0].text
        assert "a\nprint('new')\nthe user's\n" in model.requests[1].text
    follow(zed.log.read_text(), "Apply them with", embedded)
    assert (project / "src/app.py").read_text() == "print('new')\n"


@pytest.mark.parametrize("applied", [False, True])
async def test_every_kind_of_change_comes_back(editor, daemon, model, project, applied):
    changes = [
        "chmod +x src/app.py",
        "rm README.md",
        "touch empty",
        "ln -s src link",
        r"printf 'a\r\nno end' > 'é b'",
        r"printf '\0' > binary",
    ]
    model.script(*(reply for change in changes for reply in (Reply(calls=[bash(change)]), Reply("Done."))))
    async with editor(daemon, *MODEL) as zed, daemon.connect() as client:
        session = await zed.new(project)
        for _ in changes:
            await zed.ask(session, "Go.")
        await zed.agent.close_session(session_id=session)
        if applied:
            follow(zed.text, "Apply them with", daemon)
        zed.updates.clear()
        await zed.load(project, session)
        sandbox = await client.attach((await client.sandboxes())[0].sandbox_id)
        listed = await sandbox.exec("ls; test -x src/app.py && readlink link; cat 'é b'")
        assert listed.stdout == "binary\n" * applied + "empty\nlink\nsrc\né b\nsrc\na\r\nno end"
        assert zed.text.count("are not made again") == 1


async def test_the_patch_is_saved_while_a_turn_goes_on(editor, embedded, model, project):
    model.script(Reply(calls=[EDIT]), Reply("Never done.", hangs=True))
    async with editor(embedded, *MODEL) as zed:
        turn = asyncio.create_task(zed.ask(await zed.new(project), "Go."))
        while not (saved := list(embedded.home.glob("patches/*.patch"))):
            await asyncio.sleep(0.02)
        zed.process.kill()
        await asyncio.gather(turn, return_exceptions=True)
    git(project, "apply", saved[0])
    assert (project / "src/app.py").read_text() == "print('new')\n"


async def test_cancel_keeps_the_work_and_the_session(editor, daemon, model, project):
    model.script(Reply(calls=[bash("echo half > work; sleep 1000")]), Reply("Back."))
    async with editor(daemon, *MODEL) as zed, daemon.connect() as client:
        session = await zed.new(project)
        turn = asyncio.create_task(zed.ask(session, "Go."))
        await zed.until("tool_call")
        sandbox = await client.attach((await client.session_get(session_id=session)).sandbox_id)
        await sandbox.exec("until [ -s work ]; do sleep 0.02; done")
        with pytest.raises(acp.RequestError, match="under way"):
            await zed.agent.prompt(session_id=session, prompt=[schema.TextContentBlock(text="Also.")])
        await zed.agent.cancel(session_id=session)
        assert await turn == "cancelled"
        assert [each.status for each in zed.of("tool_call_update")] == ["failed"]
        follow(zed.text, "Apply them with", daemon)
        assert (project / "work").read_text() == "half\n"
        assert (await zed.ask(session, "Again."), zed.text) == ("end_turn", "Back.")


@pytest.mark.parametrize("ending", ["cancel at once", "close the session", "disconnect"])
async def test_no_run_is_left_behind(editor, daemon, model, project, ending):
    model.script(Reply("This is streamed, and never ends.", hangs=True))
    async with daemon.connect() as client, await client.create_sandbox() as shared:
        flags = ["--sandbox-id", shared.id] * (ending == "disconnect")
        async with editor(daemon, *MODEL, *flags) as zed:
            session = await zed.new(project)
            turn = asyncio.create_task(zed.ask(session, "Go."))
            if ending == "cancel at once":
                await asyncio.sleep(0)
                await zed.agent.cancel(session_id=session)
            else:
                await zed.until("agent_message_chunk")
            if ending == "close the session":
                await zed.agent.close_session(session_id=session)
                assert len(await client.sandboxes()) == 1
            assert ending == "disconnect" or await turn == "cancelled"
        await asyncio.gather(turn, return_exceptions=True)
        assert [run.status for run in (await client.run_list(session_id=session)).runs] == ["cancelled"]
        assert [each.sandbox_id for each in await client.sandboxes()] == [shared.id]


async def test_a_worktree(editor, embedded, model, project):
    model.script(
        *(Reply(calls=[EDIT, bash("git commit -qam Change && echo draft > draft")]), Reply("Done.")),
        *(Reply(calls=[bash("cat draft src/app.py")]), Reply("Seen.")),
    )
    flags = [*MODEL, "--sandbox-driver", "local", "--branch", "agent/acp"]
    async with editor(embedded, *flags) as zed:
        session = await zed.new(project / "src")
        assert await zed.new(project / "src") != session
        await zed.ask(session, schema.ResourceContentBlock(name="a", uri=(project / "src/app.py").as_uri()))
        shown = Path(zed.of("tool_call_update")[0].content[0].path)
        assert shown.read_text() == "print('new')\n" and str(shown) in model.requests[0].text
        assert "not isolated" in zed.text and git(project, "status", "--short") == ""
        told = zed.text
    assert "uncommitted work is kept at" in zed.log.read_text()
    async with editor(embedded, *flags) as zed:
        await zed.load(project, session)
        await zed.ask(session, "Look.")
        assert "draft\nprint('new')" in model.requests[-1].text
    follow(told, "take them with", embedded, cwd=project)
    assert git(project, "log", "-1", "--format=%s") == "Change"


async def test_each_container_session_has_a_branch(editor, new_daemon, docker_engine, project):
    daemon = new_daemon(env=docker_engine.env)
    options = [f"--option={name}={json.dumps(value)}" for name, value in docker_engine.options().items()]
    flags = ["-d", "docker", *options, "--command", "cat >> README.md; git commit -qam More"]
    async with editor(daemon, *flags) as zed:
        sessions, branches = [await zed.new(project), await zed.new(project)], []
        for session, word in zip(sessions, ["one", "two"], strict=True):
            await zed.ask(session, word)
            branches += re.findall("git merge (codework/acp-[0-9a-f]+)", zed.text)
        await zed.agent.close_session(session_id=sessions[0])
        await zed.load(project, sessions[0])
        await zed.ask(sessions[0], " more")
    assert [git(project, "show", f"{each}:README.md") for each in branches] == [
        "hello\none more",
        "hello\ntwo",
    ]


async def test_a_session_whose_sandbox_is_still_open(editor, embedded, model, project):
    daemon = embedded.start()
    model.script(*[Reply(calls=[bash("echo line >> notes")]), Reply("Done.")] * 2)
    async with editor(daemon, *MODEL) as zed:
        session = await zed.new(project)
        await zed.ask(session, "one")
        zed.process.kill()
    async with editor(daemon, *MODEL) as zed, daemon.connect() as client:
        await zed.load(project, session)
        await zed.ask(session, "two")
        follow(zed.text, "Apply them with", daemon)
        assert (project / "notes").read_text() == "line\nline\n" and len(await client.sandboxes()) == 1
        async with await client.create_sandbox(sandbox="local", cwd=project) as unisolated:
            with pytest.raises(acp.RequestError, match="not what `codework acp` was started with"):
                await zed.load(project, (await unisolated.session()).id)


async def test_failures_are_explained(editor, daemon, model, project):
    model.script(Reply(calls=[EDIT]), Failure(401, "bad key", times=math.inf))
    async with editor(daemon, *MODEL) as zed:
        session = await zed.new(project)
        with pytest.raises(acp.RequestError) as raised:
            await zed.ask(session, "Go.")
        assert raised.value.data == {"kind": "authentication"} and KEY not in str(raised.value)
        assert "Apply them with" in zed.text
        for request, code, message in [
            (zed.new("relative"), -32602, "absolute path"),
            (zed.new(project / "absent"), -32602, "absolute path"),
            (zed.load(project, "absent"), -32002, "no session"),
            (zed.ask("absent", "Go."), -32002, "not open here"),
            (zed.ask(session, " "), -32602, "empty"),
            (zed.ask(session, schema.ImageContentBlock(data="", mime_type="image/png")), -32602, "no image"),
        ]:
            with pytest.raises(acp.RequestError, match=message) as raised:
                await request
            assert raised.value.code == code


@pytest.mark.parametrize("name", ["mcp", "acp"])
@pytest.mark.slow
def test_an_editor_that_says_nothing(daemon, name):
    done = daemon.cli(name)
    assert (done.returncode, done.stdout) == (0, "") and "Traceback" not in done.stderr


async def test_a_session_goes_on_when_its_sandbox_is_lost(editor, daemon, model, project):
    model.script(
        Reply(calls=[EDIT]), Reply("first-answer"), Reply(calls=[bash("cat src/app.py")]), Reply("Ok.")
    )
    async with editor(daemon, *MODEL) as zed, daemon.connect() as client:
        session = await zed.new(project)
        await zed.ask(session, "Edit")
        await client.sandbox_close(sandbox_id=(await client.sandboxes())[0].sandbox_id)
        assert await zed.ask(session, "Look") == "end_turn"
        assert "fresh copy" in zed.text and "first-answer" in model.requests[2].text
        assert "print('new')" in zed.of("tool_call_update")[0].content[0].content.text


async def test_a_question_ends_the_turn_and_an_approval_is_a_permission(editor, new_daemon, model, project):
    calls = [
        Call("ask", {"question": "Which colour?"}),
        bash("touch refused"),
        bash("touch allowed"),
        bash("ls"),
    ]
    model.script(Reply(calls=calls), Reply("Done."))
    async with editor(new_daemon(env=model.env), *MODEL, "--ask", "--approve-command", "touch") as opened:
        session = await opened.new(project)
        assert (await opened.ask(session, "Paint it"), "Which colour?" in opened.text) == ("end_turn", True)
        assert (await opened.ask(session, "sea-green"), "Done." in opened.text) == ("end_turn", True)
    answer, refused, _, listed = [
        str(block["content"]) for block in model.requests[1].messages[-1]["content"]
    ]
    assert "sea-green" in answer and "did not run" in refused
    assert "allowed" in listed and "refused" not in listed
