"""What the virtual shell does that bash cannot be asked about: notices, sessions and its own commands."""

import asyncio
import fnmatch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codework_shell.builtins.registry import NAMES, find_builtin
from codework_shell.commands.registry import names_by_group
from codework_shell.expand.pattern import compile_pattern
from codework_shell.syntax.parser import inner_parser
from codework_shell.syntax.printer import format_function
from codework_shell.syntax.scanner import ParseError

from . import table, virtual


@pytest.mark.parametrize(
    "script",
    [
        "git status",
        "/usr/bin/python3",
        "node -v",
        "echo '#!/usr/bin/env ruby' > s; chmod +x s; ./s",
        "exec gcc",
    ],
)
async def test_a_real_program_is_not_found_and_the_notice_says_what_to_do(script):
    result = await virtual.outcome(f"exec 2> /dev/null; {script}")
    assert result.exit_code == 127
    assert "Do the work with the listed commands" in result.notices[0]
    assert "sandbox.fork" not in result.notices[0]


@pytest.mark.parametrize(
    ("script", "notice"),
    [
        ("compgen -C f", "invalid option"),
        ("trap : CHLD", "no SIGCHLD"),
        ("set -k", "has no effect"),
        ("ulimit -t 1", "not enforced"),
        ("kill -STOP $$", "cannot be stopped"),
        ("[[ a b ]]", "syntax error"),
        ("history", "no history"),
        ("sleep 60 &", "background jobs"),
    ],
)
async def test_what_is_missing_is_a_notice(script, notice):
    result = await virtual.outcome(f"exec 2> /dev/null\n{script}")
    assert notice in result.notices[0]


async def test_help_lists_every_command_and_each_has_a_path():
    programs = [name for names in names_by_group().values() for name in names]
    listed = (await virtual.run("help")).stdout.decode().split()
    assert set(listed) >= {*NAMES, *programs}
    assert all(find_builtin(name) for name in NAMES)
    script = f"for name in {' '.join(programs)}; do [[ -x /bin/$name ]] && type -P $name; done"
    assert (await virtual.run(script)).stdout.decode().split() == [f"/usr/bin/{name}" for name in programs]


async def test_a_session_keeps_its_state_but_not_one_execs_cwd_and_env():
    shell = virtual.new_shell()
    session = shell.new_session()

    async def run(script, **more):
        return (await shell.run(script, session=session, timeout=60, **more)).stdout

    assert await run("f() { echo $v $PWD; }; v=1; trap 'echo bye' EXIT; exit 3") == b"bye\n"
    assert await run("echo $?; f", cwd="/w", env={"v": "2"}) == b"3\n2 /w\n"
    assert await run("f") == b"1 /\n"
    assert await run("mkdir d; cd d", cwd="/w") == b""
    assert await run("f") == b"1 /w/d\n"
    assert (await shell.run('echo "[$v]" $PWD', timeout=60)).stdout == b"[] /\n"


async def test_a_missing_cwd_runs_nothing():
    result = await virtual.new_shell().run("echo ran", cwd="/nowhere", timeout=60)
    assert (result.exit_code, result.stdout) == (1, b"")
    assert b"/nowhere: No such file or directory" in result.stderr


async def test_a_cached_script_follows_the_options_and_aliases_of_each_run():
    script = 'eval "$PREPARE"\nhi\necho @(a|b)'
    shell = virtual.new_shell()

    async def run(prepare):
        return await shell.run(script, env={"PREPARE": prepare}, timeout=60)

    assert (await run("shopt -s extglob")).stdout == b"@(a|b)\n"
    assert (await run("")).exit_code == 2
    assert (await run("shopt -s extglob expand_aliases; alias hi='echo hi'")).stdout == b"hi\n@(a|b)\n"
    assert (await run("shopt -s extglob")).stdout == b"@(a|b)\n"


async def test_a_full_tree_fails_the_write_and_spares_other_files():
    script = "echo kept > a; printf %9000s > b; echo $?; cat a"
    result = await virtual.outcome(script, tree_bytes=8192)
    assert result.stdout == b"1\nkept\n"
    assert b"printf: write error: No space left on device" in result.stderr


PATTERNS = st.lists(st.sampled_from(["a", "b", "ab", "*", "?", "[ab]", "[!a]"]), max_size=6).map("".join)


@given(PATTERNS, st.text("abc", max_size=8), st.booleans())
@pytest.mark.slow
def test_both_matchers_agree_with_fnmatch_on_every_start_and_end(source, text, grouped):
    pattern = compile_pattern(f"@({source})" if grouped else source, extglob=True)
    starts = [n for n in range(len(text) + 1) if fnmatch.fnmatchcase(text[:n], source)]
    ends = [n for n in range(len(text) + 1) if fnmatch.fnmatchcase(text[len(text) - n :], source)]
    assert pattern.matches(text) == fnmatch.fnmatchcase(text, source)
    for longest, pick in ((False, min), (True, max)):
        assert pattern.prefix(text, longest) == pick(starts, default=-1)
        assert pattern.suffix(text, longest) == pick(ends, default=-1)


def test_a_printed_function_reads_back_as_itself():
    """`export -f` hands functions to other shells in this form."""
    printed = []
    for case in (case for path in table.FOLDER.glob("bash_*") for case in table.load(path)):
        try:
            printed.append(format_function("f", inner_parser(case.script).script()))
        except ParseError:
            continue
    assert len(printed) > 300
    for text in printed:
        assert format_function("f", inner_parser(text).script().body) == text


async def test_a_session_waits_for_the_script_that_its_caller_left():
    shell = virtual.new_shell()
    session = shell.new_session()
    for _ in range(5):
        begun = asyncio.Event()
        script = "kept=yes; echo begun; sleep 1000"
        left = asyncio.create_task(
            shell.run(script, session=session, timeout=2000, on_stdout=lambda _, begun=begun: begun.set())
        )
        await begun.wait()
        left.cancel()
        result = await shell.run("sleep 0.05; echo $kept", session=session, timeout=60)
        assert (result.exit_code, result.stdout) == (0, b"yes\n")
