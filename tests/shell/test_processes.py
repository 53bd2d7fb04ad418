"""Pids, signals and locks across the execs of one sandbox."""

import pytest

from . import virtual


@pytest.fixture
async def run():
    shell = virtual.new_shell()

    async def run(script, **options):
        result = await shell.run(script, cwd="/w", timeout=20, **options)
        assert result.stderr == b""
        return result.stdout.decode()

    run.shell = shell
    yield run
    await shell.stop()


UNTIL_GONE = "while kill -0 $(cat job) 2>/dev/null; do sleep 0.01; done"


async def test_a_pid_names_the_same_job_in_the_next_exec(run):
    await run("sleep 30 & echo $! > job")
    script = f"sleep 31 & kill -0 $(cat job) && kill $(cat job); {UNTIL_GONE}; ps -C sleep -o args="
    assert await run(script) == "sleep 31\n"


async def test_no_pid_is_given_twice(run):
    pids = [pid for _ in range(20) for pid in (await run(": & echo $$ $! $(echo $BASHPID); wait")).split()]
    assert len(set(pids)) == 60


async def test_a_session_keeps_its_pid_and_is_listed_while_it_runs(run):
    session = run.shell.new_session()
    first = await run("echo $$", session=session)
    assert await run("pgrep bash", session=session) == first
    assert await run("pgrep -c bash") == "1\n"


async def test_a_trap_runs_for_a_signal_from_another_exec(run):
    await run(
        "bash -c 'trap \"echo bye > said; exit\" TERM; : > up; while :; do sleep 0.01; done' server &\n"
        "echo $! > job; until [ -e up ]; do sleep 0.01; done"
    )
    assert await run(f"pkill -f 'done server$'; {UNTIL_GONE}; cat said") == "bye\n"


async def test_a_group_is_all_that_one_exec_started(run):
    await run("sleep 30 & sleep 31 & echo $! > job")
    script = (
        f"sleep 32 & kill -- -$(ps -o pgid= -p $(cat job) | tr -d ' '); {UNTIL_GONE}; ps -C sleep -o args="
    )
    assert await run(script) == "sleep 32\n"


async def test_killing_a_job_and_then_its_child_ends_the_job(run):
    await run("while :; do sleep 30; done & echo $! > job")
    assert await run(f"kill $(cat job) $(pgrep sleep); {UNTIL_GONE}; pgrep -c sleep") == "0\n"


async def test_a_lock_holds_across_execs_until_its_holder_is_killed(run):
    await run("flock lock sleep 30 & echo $! > job")
    assert await run("flock -n lock true; echo $?; kill $(cat job); flock lock echo mine") == "1\nmine\n"
    assert not run.shell.tree.locks


async def test_what_has_ended_leaves_the_table(run):
    await run(
        "seq 3 | xargs -n1 env sh -c 'true | cat'; (nothing) 2>/dev/null; timeout 0.01 sleep 1"
        "; x=$(cat <(ls))"
    )
    assert await run("ps -o comm=") == "bash\nps\n"


async def test_pidof_gives_the_newest_first(run):
    pids = (await run("sleep 30 & echo $!; sleep 30 & echo $!")).split()
    assert await run("pidof sleep; pidof nothing; echo $?") == f"{pids[1]} {pids[0]}\n1\n"


async def test_killall_goes_by_the_whole_name(run):
    await run("sleep 30 & echo $! > job")
    assert (
        await run(f"killall slee 2>&1; echo $?; killall -9 sleep; {UNTIL_GONE}")
        == "slee: no process found\n1\n"
    )
