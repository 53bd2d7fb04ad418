"""Held shells, on the host's transport."""

import asyncio
import os
import signal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codework_server import deadlines
from codework_server.sandboxes.interface import ExecRequest
from codework_server.sandboxes.real.shell import held
from codework_server.sandboxes.real.shell import shells as pool
from codework_server.sandboxes.real.shell.commands import (
    NO_ANSWER,
    SESSION_LOSSES,
    UNSAVED,
    Commands,
    Context,
)
from codework_server.sandboxes.real.shell.held import Frame
from codework_server.sandboxes.real.shell.host import HostTransport
from codework_server.sandboxes.real.shell.shells import Shells
from tests.agents.steps import eventually

pytestmark = pytest.mark.slow


@pytest.fixture
def temporary(tmp_path_factory):
    return tmp_path_factory.mktemp("tmp")


@pytest.fixture
async def run(tmp_path, temporary):
    transport = HostTransport(
        {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "LANG": "C.UTF-8", "TMPDIR": str(temporary)}
    )
    shells = Shells(transport, str(tmp_path))
    commands = Commands(Context(shells, str(tmp_path), {}, str(tmp_path)), output_bytes=1 << 24)

    async def run_one(command, timeout=60, **request):
        outcome, _ = await commands.run(ExecRequest(command=command, timeout=timeout, **request))
        run_one.notices = outcome.notices
        return outcome.exit_code, outcome.stdout.decode(), outcome.stderr.decode()

    run_one.shells = shells
    yield run_one
    await shells.kill_all()
    await shells.close()


@given(
    st.lists(st.sampled_from([b"\1", b"\1ma", b"rk", b"\n", b"x", b"\0"])).map(b"".join), st.integers(1, 9)
)
def test_a_frame_is_found_however_it_is_cut(content, size):
    stream, frame = b"old\1mark<" + content + b"\1mark>7 report\nlater", Frame("mark")
    assert b"".join(frame.feed(stream[at : at + size]) for at in range(0, len(stream), size)) == content
    assert frame.trailer == b"7 report"


async def test_no_output_strays_into_another_command(run):
    chatter = "for i in {1..200}; do echo noise; echo noise >&2; sleep .01; done &"
    for number in range(100):
        if number % 40 == 5:
            await run(chatter)
        if number % 40 == 20:
            assert (await run("sleep 100", timeout=0.001))[0] == 124
        assert await run(f"echo {number}; echo e >&2") == (0, f"{number}\n", "e\n")


async def test_a_command_returns_when_all_programs_are_ended(run, tmp_path):
    running = asyncio.create_task(run("trap '' TERM; touch began; sleep 100"))
    await eventually(lambda: asyncio.to_thread((tmp_path / "began").exists))
    await run.shells.kill_all()
    assert (await running)[0] == 137
    assert await run("echo on") == (0, "on\n", "")


async def test_a_background_child_can_go_on_writing(run):
    await run("{ until [ -e go ]; do sleep .02; done; seq 100000 && touch done; } &")
    assert await run("touch go; until [ -e done ]; do sleep .02; done") == (0, "", "")


async def test_many_at_once(run):
    results = await asyncio.gather(*(run("cat", stdin=str(number).encode()) for number in range(40)))
    assert results == [(0, str(number), "") for number in range(40)]


@pytest.mark.parametrize("session", [None, "s"])
async def test_a_command_longer_than_an_argument_can_be(run, session):
    text = "é'\\" * 100_000
    assert await run(f"cat <<'END'\n{text}\nEND", session_id=session) == (0, f"{text}\n", "")


async def test_what_a_session_keeps(run):
    steps = [
        ("declare -A map=([a b]='c\nd'); list=(1 2); readonly fixed=1; unset HOME; umask 027", ""),
        ("shopt -s extglob expand_aliases; alias say=echo; set -u -o pipefail", ""),
        ("pick() { case $1 in @(a|b)) echo yes;; esac; }; trap 'echo bye' EXIT", "bye\n"),
        ('say "${map[a b]}" ${list[1]} $fixed ${HOME-none}; umask; pick a', "c\nd 2 1 none\n0027\nyes\n"),
        ("false | true; echo $? $-; unset map list", "1 huBc\n"),
        ("echo ${list-gone}", "gone\n"),
    ]
    for command, expected in steps:
        assert await run(command, session_id="s") == (0, expected, "")
    assert (await run("X=1; sleep 100", timeout=0.2, session_id="s"))[0] == 124
    assert await run("set -e; echo $fixed; false; echo not", session_id="s") == (1, "1\n", "")
    assert await run("echo $? $-", session_id="s") == (0, "1 ehuBc\n", "")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("set -- 'a b' c", 'printf "[%s]" "$@"'),
        ("mkdir -p a b; pushd a; pushd ../b", "dirs; popd; popd"),
        ("mkdir -p a; cd a", "cd -"),
        (
            "declare -A map; declare -i n; export later",
            "map[k]=1 map[j]=2 n=1+1 later=x; echo ${#map[@]} $n; printenv later",
        ),
        ("trap 'echo usr' USR1; trap 'echo err' ERR", "kill -USR1 $$; false; :"),
        ("f() { :; }; trap 'n=1' DEBUG RETURN", "trap -p DEBUG RETURN"),
        ("set +B -o physical -o posix", "echo {a,b} $SHELLOPTS"),
        ("ulimit -S -n 77", "ulimit -n"),
        ("enable -n test", "type -t test"),
        ("[[ ab =~ (b) ]]", "echo ${BASH_REMATCH[1]}"),
        ("SECONDS=5000", "echo $((SECONDS / 1000))"),
        ("shopt -s nocasematch; uid=7 random=8", "echo $uid $random"),
        ("IFS=:; set -a; printf() { echo mine; }; cd() { :; }", 'printf; echo "$IFS"'),
        ("declare -n ref=target; target=1; f() { echo $1; }; export -f f", "bash -c 'f $1' - $ref"),
        ("mkdir -p x; cd x; rm -rf ../y; mv ../x ../y", "pwd -P"),
    ],
)
async def test_a_session_goes_on_as_one_shell_would(run, first, second):
    expected = await run(f"{{ {first}\n}} >/dev/null\n{second}")
    await run(first, session_id="s")
    assert (await run(second, session_id="s"), run.notices) == (expected, [])


@pytest.mark.parametrize("change", ["rmdir build", "mv build out"])
async def test_a_session_whose_folder_is_gone_stays_out_of_the_workdir(run, tmp_path, change):
    await run("touch notes.txt; mkdir build; cd build", session_id="s")
    await run(change)
    assert (await run("pwd", session_id="s", cwd="."))[1] == f"{tmp_path}\n"
    for _ in range(2):
        assert (await run("rm -f ./*.txt; echo $PWD", session_id="s"))[1] == f"{tmp_path}/build\n"
        assert run.notices == [SESSION_LOSSES["folder"]]
    assert await run("cd .. && ls *.txt", session_id="s") == (0, "notes.txt\n", "")
    assert (await run("pwd", session_id="s"), run.notices) == ((0, f"{tmp_path}\n", ""), [])


@pytest.mark.parametrize(
    "end", ["exec true", "kill -KILL $$", "trap : EXIT; exit", "trap '' XFSZ; ulimit -f 1"]
)
async def test_a_session_says_when_it_could_not_save(run, end):
    await run("kept=1", session_id="s")
    await run(f"kept=2; big=$(seq 2000); {end}", session_id="s")
    assert run.notices == [UNSAVED]
    assert await run("echo $kept ${#big}", session_id="s") == (0, "1 0\n", "")


async def test_a_session_says_what_else_it_loses(run):
    await run("sleep 100 &", session_id="s")
    assert run.notices == [SESSION_LOSSES["jobs"]]
    await run("rm session-*")
    await run(":", session_id="s")
    assert run.notices == [SESSION_LOSSES["all"]]


async def test_a_stop_lets_programs_clean_up_and_starts_nothing_more(run, tmp_path):
    cancel = asyncio.get_running_loop().create_future()

    async def on_output(*_):
        cancel.done() or cancel.set_result(None)

    command = (
        """kept=1; bash -c 'trap "rm lock; exit" TERM; touch lock; echo; sleep 100 & wait'; touch next"""
    )
    assert (await run(command, session_id="s", cancel=cancel, on_output=on_output))[0] == 130
    assert not (tmp_path / "lock").exists() and not (tmp_path / "next").exists()
    assert await run("echo $kept", session_id="s") == (0, "1\n", "")


@pytest.mark.parametrize("session", [None, "s"])
async def test_the_temporary_folder_can_go(run, temporary, session):
    assert await run(f"rm -rf {temporary}; echo gone", session_id=session) == (0, "gone\n", "")
    results = await asyncio.gather(*(run("cat", stdin=b"x") for _ in range(3)))
    assert results == [(0, "x", "")] * 3


async def test_a_stopped_shell_is_replaced_or_given_up(run, monkeypatch):
    monkeypatch.setattr(held, "PING_AFTER_SECONDS", 0)
    monkeypatch.setattr(held, "PING_SECONDS", 0.2)
    monkeypatch.setattr(held, "GRACE_SECONDS", 0.2)
    first = (await run.shells.call("echo $$")).stdout
    os.kill(int(first), signal.SIGSTOP)
    second = (await run.shells.call("echo $$")).stdout
    assert second != first
    monkeypatch.setattr(held, "PING_AFTER_SECONDS", 1000)
    os.kill(int(second), signal.SIGSTOP)
    assert ((await run("true", timeout=0.1))[0], run.notices) == (124, [NO_ANSWER])


async def test_a_script_may_be_silent_while_it_works_but_not_stuck(run, monkeypatch, tmp_path):
    monkeypatch.setattr(deadlines, "PROBE_SECONDS", 0.1)
    monkeypatch.setattr(pool, "STALL_SECONDS", 2)
    os.mkfifo(tmp_path / "fifo")
    busy = run.shells.call("SECONDS=0; while ((SECONDS < 5)); do sleep .05; done; echo done")
    busy, stuck = await asyncio.gather(busy, run.shells.call(f"cat {tmp_path}/fifo"), return_exceptions=True)
    assert (busy.stdout, type(stuck)) == (b"done\n", pool.NoAnswer)
