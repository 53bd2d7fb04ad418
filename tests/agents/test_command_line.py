"""`codework run` and its neighbours, as a user runs them."""

import json
import os
import re
import signal
import subprocess

import pytest

from codework_protocol.discovery import running_daemon
from tests.daemons import CODEWORK
from tests.rigs.repositories import git

from .model import Call, Reply, bash
from .steps import committing


@pytest.fixture
def alone(new_daemon, model):
    """No daemon is running, so each command embeds one."""
    return new_daemon(env=model.env)


def run_id(output):
    return re.search(r"run-[0-9a-f]+", output)[0]


def test_a_run_in_memory_leaves_a_patch_and_a_session(alone, model, repository):
    edit = Call("edit", {"path": "README.md", "old_text": "hello", "new_text": "goodbye"})
    model.script(Reply("Editing.\x1b[2J", [edit]), Reply("first-answer"), Reply("I see."))
    done = alone.cli("run", "Change it", "--copy-in", repository, "--session", "mine")
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("Editing.\\x1b[2J\n> edit README.md\n  -hello\n  +goodbye\nfirst-answer\n")
    apply = done.stdout.splitlines()[-1].partition("codework ")[2].split()
    assert alone.cli(*apply, cwd=repository).returncode == 0
    assert (repository / "README.md").read_text() == "goodbye\n"
    assert "+goodbye" in alone.cli("diff", "--run", run_id(done.stdout)).stdout
    again = alone.cli("run", "Go on", "--session", "mine")
    assert "are not here" in again.stdout
    assert "first-answer" in model.requests[2].text and "are not here" in model.requests[2].text
    assert "Change it" in alone.cli("runs").stdout
    assert "+goodbye" in alone.cli("logs", run_id(done.stdout)).stdout


@pytest.mark.slow
def test_json_and_copying_out(daemon, model, tmp_path):
    model.script(Reply(calls=[bash("mkdir /out; echo made >/out/file")]), Reply("Done."))
    before = daemon.cli("sandbox", "ls", "--json").stdout
    done = daemon.cli("run", "-", "--json", "--copy-out", f"/out:{tmp_path}/got", input="from stdin")
    *events, result = map(json.loads, done.stdout.splitlines())
    assert (events[0]["type"], events[-1]["type"], result["status"]) == (
        "run.started",
        "run.ended",
        "succeeded",
    )
    assert (tmp_path / "got" / "file").read_text() == "made\n"
    assert "from stdin" in model.requests[0].text
    assert json.loads(daemon.cli("sandbox", "list", "--json").stdout) == json.loads(before)


@pytest.mark.parametrize(("encoding", "shown"), [("utf-8", "é\xa0👩\u200d🔧\\x07"), ("ascii", "\\xe9\\xa0")])
def test_text_is_shown_as_far_as_the_terminal_can(daemon, model, encoding, shown):
    model.script(Reply("é\xa0👩\u200d🔧\a"))
    assert daemon.cli("run", "Go", env={"PYTHONIOENCODING": encoding}).stdout.startswith(shown)


def test_with_no_key_it_names_the_variable(new_daemon):
    done = new_daemon().cli("run", "Go", "--model", "anthropic/any")
    assert done.returncode == 1 and "ANTHROPIC_API_KEY" in done.stderr


@pytest.mark.slow
async def test_sessions_share_a_sandbox_and_a_run_can_be_undone(daemon, model, memory):
    model.script(
        Reply(calls=[bash("echo one >/shared")]),
        Reply("A."),
        Reply(calls=[bash("sed -i s/one/two/ /shared")]),
        Reply("B."),
    )
    for session in ("left", "right"):
        assert daemon.cli("run", "Go", "--sandbox-id", memory.id, "--session", session).returncode == 0
    assert (await memory.read("/shared"), len(model.requests[2].messages)) == ("two\n", 1)
    assert "codework restore" in daemon.cli("undo", "--sandbox-id", memory.id).stdout
    assert await memory.read("/shared") == "one\n"


def test_a_prompt_file_on_a_branch_and_a_failure(daemon, repository):
    (repository / "prompt.md").write_text("Issue {{N}} on {{SOURCE_BRANCH}}")
    where = [
        "--sandbox-driver",
        "local",
        "--branch",
        "fix",
        "--prompt-file",
        "prompt.md",
        "--prompt-arg",
        "N=42",
    ]
    done = daemon.cli("run", *where, "--command", f"cat; {committing('a')}; exit 3", cwd=repository)
    assert (done.returncode, done.stdout.splitlines()[0]) == (1, "Issue 42 on fix")
    assert "agent_failed" in done.stderr and git(repository, "rev-parse", "fix")[:10] in done.stdout


def test_a_run_in_the_users_own_folder_has_nothing_to_apply_or_copy_in(daemon, repository):
    run = ["run", "Go", "--driver", "local", "--command", "echo more >>README.md"]
    done = daemon.cli(*run, cwd=repository)
    assert "1 file in your own folder" in done.stdout and "apply" not in done.stdout
    advice = re.search("`codework (.*)`", daemon.cli("undo", run_id(done.stdout)).stderr)[1]
    assert daemon.cli(*advice.split(), cwd=repository).returncode == 0 and not git(repository, "diff")
    assert "would overwrite" in daemon.cli(*run, "--copy-in", repository, cwd=repository).stderr


def test_a_one_shot_is_furnished_and_advice_names_flags(daemon, repository):
    (repository / "untracked").write_text("copied\n")
    where = [
        "-d",
        "local",
        "-b",
        "fix",
        "--copy-to-worktree",
        "untracked",
        "--setup",
        "echo set up | tee made",
    ]
    agent = ["--command", "cat untracked made; echo rate limit >&2; false"]
    done = daemon.cli("run", "Go", *where, *agent, cwd=repository)
    assert "copied\nset up\n" in done.stdout and "raise --rate-limit-wait" in done.stderr
    assert done.stderr.startswith("set up\n")


@pytest.mark.slow
async def test_a_run_goes_on_when_its_terminal_hangs_up(daemon, model, memory):
    model.script(Reply(calls=[bash("until [ -e /go ]; do sleep 0.05; done")]), Reply("Done."))
    with start(daemon, "run", "Go", "-s", memory.id, "--json") as process:
        started = json.loads(process.stdout.readline())
        process.send_signal(signal.SIGHUP)
    await memory.write("/go", "")
    assert "succeeded" in daemon.cli("logs", "-f", started["runId"]).stdout


def start(daemon, *arguments):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen(
        [CODEWORK, *arguments], env=daemon.env, text=True, start_new_session=True, **pipes
    )


@pytest.mark.parametrize("by", ["ctrl-c", "another command"])
def test_a_cancelled_run_keeps_its_patch(alone, model, by):
    model.script(Reply(calls=[bash("echo half >/work"), bash("sleep 600")]))
    with start(alone, "run", "Go") as process:
        next(line for line in process.stdout if "sleep 600" in line)
        if by == "ctrl-c":
            os.killpg(process.pid, signal.SIGINT)
        else:
            assert "cancelled" in alone.cli("cancel", run_id(alone.cli("runs").stdout)).stdout
        rest = process.stdout.read()
    assert process.returncode == 130, rest
    assert "+half" in alone.cli("diff", "--run", run_id(rest)).stdout


def test_detach_starts_a_daemon_and_logs_follows(alone, model):
    model.script(Reply(calls=[bash("sleep 1")]), Reply("Finished later."))
    try:
        detached = alone.cli("run", "Go", "--detach").stdout.strip()
        assert "Finished later." in alone.cli("logs", "-f", detached).stdout
        assert json.loads(alone.cli("runs", "--json").stdout)["runs"][0]["status"] == "succeeded"
    finally:
        os.kill(running_daemon(alone.home).pid, signal.SIGTERM)
