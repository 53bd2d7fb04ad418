"""Held shells, on the host's transport."""

import asyncio
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codework_server.sandboxes.interface import ExecRequest
from codework_server.sandboxes.real.shell.commands import Commands, Context
from codework_server.sandboxes.real.shell.held import Frame
from codework_server.sandboxes.real.shell.host import HostTransport
from codework_server.sandboxes.real.shell.shells import Shells


@pytest.fixture
async def run(tmp_path):
    transport = HostTransport({"PATH": os.environ["PATH"], "HOME": str(tmp_path), "LANG": "C.UTF-8"})
    shells = Shells(transport, str(tmp_path))
    commands = Commands(Context(shells, str(tmp_path), {}, str(tmp_path)), output_bytes=1 << 24)

    async def run_one(command, timeout=60, **request):
        outcome, _ = await commands.run(ExecRequest(command=command, timeout=timeout, **request))
        return outcome.exit_code, outcome.stdout.decode(), outcome.stderr.decode()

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
