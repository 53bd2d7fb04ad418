"""An agent's output is stored once, and only so much of it."""

import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codework_client import command
from codework_protocol.events import Event
from codework_protocol.transcript import Transcript
from codework_server.runs import speech
from codework_server.store.logs import MISSING, put_back_excerpts, take_excerpt

from .steps import DONE, committing, events_of, subjects, until

MIB = 1024 * 1024


def disk_use(folder):
    return sum(path.stat().st_blocks * 512 for path in folder.rglob("*") if path.is_file())


async def said(client, result):
    run = await client.attach_run(result.run_id)
    return "".join([event.text async for event in run.events() if event.type == "text"])


async def test_output_is_stored_once_and_survives_a_git_clean(daemon, client, worktree, repository):
    before = disk_use(daemon.home)
    result = await worktree.run("Go", agent=command("seq 3000000"))
    whole = "".join(f"{number}\n" for number in range(1, 3_000_001))
    assert Path(result.log_path).samefile(daemon.home / "runs" / result.run_id / Path(result.log_path).name)
    assert disk_use(daemon.home) - before < 1.3 * len(whole)
    shutil.rmtree(repository / ".codework" / "logs")
    assert await said(client, result) == whole


async def test_a_log_that_was_emptied_is_said_to_be(client, worktree):
    result = await worktree.run("Go", agent=command("printf %01000d 0"))
    Path(result.log_path).write_text("")
    assert await said(client, result) == MISSING


async def test_past_the_cap_the_run_goes_on_and_its_end_is_kept(new_daemon, repository):
    daemon = new_daemon(config=f"[retention]\nrun_output_bytes = {MIB}").start()
    script = f"yes | head -c {30 * MIB}; {committing('a')}; echo '<a>1</a> {DONE}'"
    async with daemon.connect() as client:
        result = await client.run(
            "Go", agent=command(script), sandbox="local", cwd=repository, branch="b", output={"tag": "a"}
        )
        assert [event.type for event in await events_of(client, result)][:2] == [
            "run.started",
            "iteration.started",
        ]
    assert (result.status, result.output, result.completion_signal) == ("succeeded", "1", DONE)
    assert subjects(result) == ["a"] and result.truncated and result.stdout.endswith(f"{DONE}\n")
    assert "run_output_bytes" in result.notices[0]
    assert disk_use(daemon.home / "runs") < 2.1 * MIB


async def test_what_was_read_is_freed_from_the_spool(daemon, worktree):
    run = await worktree.start_run(
        "Go", agent=command(f"yes | head -c {20 * MIB}; sleep 0.2; echo end; sleep 100")
    )
    await until(run, "text", "end")
    [spool] = [path for path in daemon.home.rglob("stdout") if path.stat().st_size > 20 * MIB]
    assert disk_use(spool.parent) < 10 * MIB
    await run.cancel()


async def test_an_agent_that_outruns_its_reader_is_stopped(new_daemon, tmp_path):
    daemon = new_daemon(config=f"[retention]\nrun_spool_bytes = {MIB}").start()
    async with daemon.connect() as client:
        agent = command(f"head -c {100 * MIB} /dev/zero; sleep 100")
        result = await client.run("Go", agent=agent, sandbox="local", cwd=tmp_path)
    assert result.error.kind == "output_limit" and "run_spool_bytes" in result.error.message


@pytest.mark.parametrize("kind", ["text", "stderr", "tool.result", "notice"])
@given(st.text(" \n\r\x0cé", max_size=8), st.text(" \n\r\x0cé", max_size=8))
def test_an_event_comes_back_from_the_log_as_it_was(tmp_path_factory, kind, start, end):
    folder, event = tmp_path_factory.getbasetemp(), Event(type=kind, text=start + "line\n" * 60 + end)
    shown = Transcript(mid_line=True).render(event).encode()
    (folder / "log").write_bytes(b"abc" + shown)
    stored, excerpt = take_excerpt(event, shown, "log", 3)
    assert excerpt or (kind == "tool.result" and {"\r", "\x0c"} & {*event.text})
    put_back_excerpts(folder, [(stored, excerpt)] if excerpt else [])
    assert stored == event


@given(st.lists(st.text("abc", max_size=20), max_size=6))
def test_the_speech_file_keeps_the_end(tmp_path_factory, pieces):
    file, whole = speech.SpeechFile(tmp_path_factory.getbasetemp() / "speech"), ""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(speech, "KEPT_BYTES", 8)
        for piece in pieces:
            whole += piece
            file.write(piece.encode(), len(whole))
        assert file.read(0, len(whole)) == whole[-8:]
