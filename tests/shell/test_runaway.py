"""Scripts that would run or grow for ever end at a limit or at their timeout, and do no harm."""

import asyncio
import bz2
import gzip
import io
import zipfile

import pytest

from . import virtual

MIB = 1 << 20
LIMITS = {
    "memory_bytes": 48 * MIB,
    "tree_bytes": 8 * MIB,
    "tree_entries": 2000,
    "output_bytes": MIB,
    "tasks": 256,
}
SPACES = "printf -v x %20000s; "
LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 50))

# Each of these breaks one limit long before any timeout. The error names it.
BOUNDED = [
    ("x=a; while :; do x=$x$x; done", "shell memory"),
    ("x=a; while :; do x+=$x; done", "shell memory"),
    ("x=$(yes)", "shell memory"),
    ("read x < /dev/zero", "shell memory"),
    ('set -- 1; while :; do set -- "$@" "$@"; done', "shell memory"),
    ("echo {1..999999999}{1..999999999}", "shell memory"),
    ("printf %2000000000s", "shell memory"),
    (SPACES + 'x=${x// /"$x"}', "shell memory"),
    ("printf -v x %4000000s; : " + '"${x:1}" ' * 200, "shell memory"),
    ("cat {0..500000}", "argument count"),
    (SPACES + 'eval "echo \\$${x// /a}"', "name length"),
    ("printf -v x %500s; [[ a == ${x// /[$'\\u0001-\\uffff']} ]]", "pattern size"),
    ("x='eval $x'; eval $x", "callDepth"),
    ("f() { f; }; f", "callDepth"),
    ("f() { : $(f); }; f", "callDepth"),
    ("f() { (f); }; f", "callDepth"),
    ("echo '. ./s' > s; . ./s", "callDepth"),
    ("echo 'bash s' > s; bash s", "callDepth"),
    ("echo '#!./s' > s; chmod +x s; ./s", "callDepth"),
    ("echo 'echo s | xargs bash' > s; bash s", "limit"),
    ("command_not_found_handle() { nope; }; nope", "callDepth"),
    ("x='a[x]'; echo $((x))", "callDepth"),
    ("x='${x@P}'; echo ${x@P}", "callDepth"),
    ("x='a[${!x}]'; echo ${!x}", "callDepth"),
    ("declare -n r='a[r]'; echo $r", "depth"),
    ('printf -v x %190s; eval "f() { ${x// /if }f${x// /; then :; fi}; }"; f', "depth"),
    ("f() { f | f; }; f", "tasks"),
    ("while :; do sleep 100 & done", "tasks"),
    (SPACES + 'eval "${x// /(}:${x// /)}"', "syntax nesting"),
    (SPACES + 'eval "${x// /if }"', "syntax nesting"),
    (SPACES + 'eval "echo ${x// /\\$(}"', "syntax nesting"),
    (SPACES + 'eval "echo ${x// /\\$\\{a:-}"', "syntax nesting"),
    (SPACES + 'eval "[[ ${x// /( }a${x// / )} ]]"', "syntax nesting"),
    (SPACES + "echo $((${x// /(}1${x// /)}))", "arithmetic nesting"),
    (SPACES + "echo $((${x// /-}1))", "arithmetic nesting"),
    (SPACES + "[ ${x// /! } a ]", "test nesting"),
    ('printf -v x %300s; eval "echo ${x// /\\{a,}${x// /\\}}"', "brace nesting"),
    ("printf -v x %300s; [[ a == ${x// /@(}a${x// /)} ]]", "pattern nesting"),
    ("yes > f", "treeBytes"),
    ("ln -s $(printf ./%.0s {1..2000}) l; cd l/l/l", "Too many levels"),
    ("for ((i = 0; ; i++)); do : > $i || exit; done", "treeEntries"),
    ("awk 'function f(n) { return f(n + 1) } BEGIN { f(0) }'", "limit"),
    ("awk 'BEGIN { s = \"a\"; while (1) s = s s }'", "limit"),
    (SPACES + 'awk "BEGIN { print ${x// /(}1${x// /)} }"', "limit"),
    ("echo a | sed ':a;s/.*/&&/;ta'", "limit"),
    (SPACES + 'echo a | sed -E "s/${x// /(}a${x// /)}//"', "nested more than"),
    ("jq -n 'def f: 1 + f; f'", "limit"),
    ("jq -n '\"a\" | until(false; . + .)'", "limit"),
    (SPACES + 'jq -n "${x// /[}${x// /]}"', "limit"),
    (SPACES + 'yq -n "${x// /(}1${x// /)}"', "limit"),
    (SPACES + 'yq . <<< "${x// /[}${x// /]}"', "maximum nesting depth"),
    (SPACES + 'bc <<< "${x// /(}1${x// /)}"', "limit"),
    (SPACES + "expr ${x// /( } 1 ${x// / )}", "limit"),
    (SPACES + "find . ${x// /( } -true ${x// / )}", "limit"),
    ("gunzip zeros.gz", "treeBytes"),
    ("bunzip2 zeros.bz2", "treeBytes"),
    ("unzip zeros.zip", "treeBytes"),
]

# These meet a limit or the timeout, whichever the machine's speed brings first.
ENDLESS = [
    "while :; do :; done",
    "for ((;;)); do ((1)); done",
    "trap 'while :; do :; done' EXIT TERM ERR; while :; do :; done",
    "while :; do echo aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa; done",
    "for i in {1..200}; do while :; do :; done & done; wait",
    ":(){ :|:& };:; sleep 100",
    "printf -v x %1000000s; for ((i = 0; ; i++)); do a[i]=$i$x; done",
    'a=(1); while :; do a+=("${a[@]}"); done',
    "mapfile a < <(yes)",
    "cat <(yes) > /dev/null",
    "cat /dev/zero | cat > /dev/null",
    "echo " + "{a,b}" * 40,
    'a0=1; for i in {1..60}; do declare a$i="a$((i - 1))+a$((i - 1))"; done; echo $((a60))',
    "shopt -s expand_aliases; alias a0=:; for i in {1..60}; do alias a$i=a$[i-1]\\;a$[i-1]; done; eval a60",
    "mkdir a b; ln -s .. a/x; ln -s .. a/y; ln -s .. b/x; echo " + "*/" * 60,
    "sleep infinity",
    "mkfifo p; cat p",
    "yes : | bash",
    "yes 'if :; then' | bash",
    "awk 'BEGIN { while (1) a[i++] = i }'",
    "awk 'BEGIN { for (;;) ; }'",
    "echo a | sed ':a;ba'",
    "jq -n 'last(range(1e18))'",
    "jq -n '[range(1e9)] | length'",
    "yq -o json 'explode(.)' laughs.yaml > /dev/null",
    "bc <<< 'while (1) i++' > /dev/null",
    "bc <<< '9^9^9'",
    "seq 1e18 | sort",
    "sqlite3 :memory: 'with recursive c(x) as (select 1 union all select x+1 from c) select count(*) from c'",
    "while :; do zcat zeros.gz; done | gzip -9 > /dev/null",
]

# Backtracking would take longer than the universe has on each. They end with the right answer.
CATASTROPHIC = [
    "[[ $a == *a*a*a*a*a*a*a*a*a*a*a*a*b ]]",
    "[[ $a == *(*(*(*(a))))b ]]",
    "[[ $a == !(!(!(a)*)*)b ]]",
    "[[ ${a//*a*a*a*a*a*b/x} != $a ]]",
    "[[ ${a}! =~ ^(a+)+$ ]]",
    "grep -E '^(a*)*b' <<< $a",
    "grep -P '^(a|aa)+b' <<< $a",
    "sed -En '/^(a+)+b/!q1' <<< $a",
    "awk '{ exit !/^(a*)*b/ }' <<< $a",
    "jq -Re 'test(\"^(a+)+b\")' <<< $a",
]


@pytest.fixture(scope="module")
def bombs():
    zeros, zipped = bytes(16 * MIB), io.BytesIO()
    with zipfile.ZipFile(zipped, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("zeros", zeros)
    return {
        "zeros.gz": gzip.compress(zeros),
        "zeros.bz2": bz2.compress(zeros),
        "zeros.zip": zipped.getvalue(),
        "laughs.yaml": LAUGHS.encode(),
        "kept": b"precious\n",
    }


@pytest.fixture
async def shell(bombs):
    shell = virtual.new_shell(**LIMITS)
    await shell.call(lambda files: [files.write_bytes(f"/w/{name}", data) for name, data in bombs.items()])
    yield shell
    await shell.stop()


async def stopped(shell, script, timeout):
    """What a failing script reports. It must keep its output so far, and leave the sandbox usable."""
    result = await shell.run(f"echo started; {script}", cwd="/w", timeout=timeout)
    notices = "\n".join(result.notices)
    assert result.exit_code != 0
    assert result.stdout.startswith(b"started\n")
    assert "internal error" not in notices
    after = await shell.run("cat kept | cat", cwd="/w", timeout=60)
    assert (after.stdout, after.exit_code) == (b"precious\n", 0)
    return notices + result.stderr.decode(errors="replace")


@pytest.mark.parametrize(("script", "limit"), BOUNDED)
@pytest.mark.slow
async def test_a_limit_is_named(shell, script, limit):
    notices = await stopped(shell, script, 60)
    assert limit in notices
    assert "timeoutMs" not in notices


@pytest.mark.parametrize("script", ENDLESS)
@pytest.mark.slow
async def test_an_endless_script_is_stopped(shell, script):
    assert "limit" in await stopped(shell, script, 0.3)


@pytest.mark.parametrize("script", CATASTROPHIC)
async def test_a_catastrophic_pattern_is_answered(shell, script):
    result = await shell.run(f"printf -v a %300s; a=${{a// /a}}; {script}", timeout=60)
    assert (result.exit_code, result.stderr, result.notices) == (1, b"", [])


async def test_cancel_returns_the_output_so_far_and_runs_no_trap(shell):
    cancel = asyncio.get_running_loop().create_future()
    script = "trap 'echo trap' EXIT; echo started; while :; do :; done"
    result = await shell.run(script, timeout=60, cancel=cancel, on_stdout=lambda _: cancel.set_result(None))
    assert (result.cancelled, result.exit_code, result.stdout) == (True, 130, b"started\n")


async def test_a_session_outlives_a_limit_with_its_scopes_unwound(shell):
    session = shell.new_session()
    script = "v=global; f() { local v=inner; for i in 1; do f > /dev/null; done; }; f"
    assert (await shell.run(script, session=session, timeout=60)).exit_code == 1
    after = await shell.run("echo $v ${#FUNCNAME[@]}; local x 2>&-; echo $?", session=session, timeout=60)
    assert after.stdout == b"global 0\n1\n"


async def test_a_session_cannot_hoard_memory_between_execs(shell):
    session = shell.new_session()
    await shell.run("small=1", session=session, timeout=60)
    results = [await shell.run(f"printf -v big{n} %10000000s", session=session, timeout=60) for n in range(3)]
    assert [len(result.notices) for result in results] == [0, 0, 1]
    assert "memoryBytes" in results[2].notices[0]
    assert (await shell.run("echo $small ${!big*}", session=session, timeout=60)).stdout == b"1 big0 big1\n"


@pytest.mark.slow
async def test_a_thousand_jobs_get_one_sandboxs_share():
    """Counted in turns of the loop, each of which is one slice of one sandbox."""
    crowded, neighbour = virtual.new_shell(), virtual.new_shell()
    started = asyncio.Event()
    script = """
        exec 3< <(until [ -e go ]; do sleep 0.01; done)
        for i in {1..1000}; do { read <&3; while :; do :; done; } & done
        : > go; read <&3; echo started; wait
    """
    crowd = asyncio.create_task(crowded.run(script, timeout=120, on_stdout=lambda _: started.set()))
    await started.wait()
    greeting, turns = asyncio.create_task(neighbour.run("echo hi", timeout=60)), 0
    while not greeting.done():
        turns += 1
        await asyncio.sleep(0)
    await crowded.stop()
    await crowd
    assert greeting.result().stdout == b"hi\n"
    assert turns < 20
