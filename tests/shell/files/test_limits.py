"""What the case table cannot show: notices, quotas, large and deep trees, and nonsense arguments."""

import os
import random
import shlex

import pytest

from codework_shell.commands import files, registry
from codework_shell.fs import Files

from .. import virtual

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 100))
NAMES = [name for names in files.MODULES.values() for name in names.split()]


@pytest.mark.parametrize(
    ("script", "notice"),
    [
        ("ln f g", "no hard links"),
        ("cp -l f g", "no hard links"),
        ("chown root f", "the one user"),
        ("install -o root f g", "the only user"),
        ("find . -context x", "unknown predicate `-context'"),
        ("ls --dired", "--dired"),
        ("tar --zstd -cf t f", "--zstd"),
        ("tar -I zstd -cf t f", "the compressor must be"),
        ("tree -H x", "'H'"),
        ("zip -e z f", "'e'"),
    ],
)
async def test_what_is_not_supported_fails_with_a_notice(script, notice):
    result = await virtual.outcome(f"{script} 2>/dev/null && echo worked; ls", "echo > f")
    assert result.stdout == b"f\n"
    assert notice in result.notices[0]


async def test_a_copy_that_hits_the_quota_harms_no_other_file():
    result = await virtual.outcome("cp f g; echo $?; wc -c < f", "truncate -s 600K f", tree_bytes=1_000_000)
    assert result.stdout == b"1\n614400\n"
    assert result.stderr == b"cp: error writing 'g': No space left on device\n"


async def test_df_reports_the_quota():
    result = await virtual.outcome("truncate -s 1M f; df -h | tr -s ' '", tree_bytes=4 << 20)
    assert result.stdout.splitlines()[1] == b"codework 4.0M 1.0M 3.0M 25% /"


@pytest.mark.slow
async def test_a_folder_of_100_000_files():
    shell = virtual.new_shell()
    fs = Files(shell.tree)
    for number in range(100_000):
        fs.write_bytes(f"/w/{number}", b"")
    script = "ls | wc -l; find . -name '*9' | wc -l; tar c . | tar t | wc -l; rm -r ./*; ls"
    result = await shell.run(script, cwd="/w", timeout=200)
    assert (result.stdout, result.stderr) == (b"100000\n10000\n100001\n", b"")


@pytest.mark.slow
async def test_a_tree_2000_deep():
    script = """
        deep=$(printf 'dir/%.0s' {1..2000}); mkdir -p $deep; echo leaf > $deep/f
        cp -a dir copy; chmod -R go= copy; du -s --inodes copy; tree copy | tail -n 1; ls -R copy | grep -c :
        tar cf t --exclude=x copy; zip -qr z dir; rm -r dir copy; tar xf t; unzip -q z
        find copy dir -name f -exec cat {} +; find copy dir -delete; ls
    """
    result = await virtual.outcome(script, timeout=200)
    assert result.stderr == b""
    assert result.stdout == b"2001\tcopy\n2000 directories, 1 file\n2000\nleaf\nleaf\nt\nz.zip\n"


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ("mv a z", "No such file or directory"),
        ("rm -r a", "No such file or directory"),
        ("rm -r a; mkdir -p a/b", "No such file or directory"),
        ("rm -r a; touch a", "Not a directory"),
        ("chmod 600 a", "Permission denied"),
        ("chmod 600 a/b", "Permission denied"),
    ],
)
async def test_a_path_that_was_used_before_is_looked_up_afresh(change, error):
    result = await virtual.run(f"mkdir -p a/b; echo 1 > a/b/f; cat a/b/f; {change}; cat a/b/f")
    assert (result.stdout, result.stderr) == (b"1\n", f"cat: a/b/f: {error}\n".encode())


async def test_deep_nesting_in_find_names_the_limit():
    result = await virtual.outcome("find . $(printf '( %.0s' {1..5000})")
    assert result.notices == ["find: nesting depth limit exceeded (callDepth: 256)"]


ODD_WORDS = r"""
    f d d/ d/g l loop broken . .. / - -- nope/x f/ d/.. /dev/null t.tar z.zip f.gz 0 1 -1 +1 7 K 1K u+x %s
    ; + {} ( ) ! , * [ \ %99d %T s/a/\1/ s/(/b/x ² @1e30 -e -x
"""
WORDS = [*ODD_WORDS.split(), "", "9" * 5000, "\udcff", "a\nb"]
FIND_WORDS = "-name -regex -type -size -perm -mtime -newermt -printf -exec -o -maxdepth -delete -ls -links -L"


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.slow
async def test_nonsense_on_the_command_line_fails_cleanly(name):
    shell, chance, table = (
        virtual.new_shell(tree_bytes=1 << 20),
        random.Random(name),
        registry.find(name).table,
    )
    setup = "mkdir d; seq 9 > f; : > d/g; ln -s d l; ln -s loop loop; ln -s x broken"
    await shell.run(f"{setup}; tar cf t.tar d f; zip -r z d f; gzip -k f", cwd="/w", timeout=20)
    image = shell.tree.snapshot()
    options = [f"-{letter}" for letter in table.short] + [f"--{word}" for word in table.long]
    options += FIND_WORDS.split() * (name == "find")
    start = {"tar": [["-cf", "t.tar"], ["-xvf", "t.tar"], ["-rf", "t.tar"]], "unzip": [["z"]]}.get(name, [[]])
    for _ in range(ROUNDS):
        shell.tree.restore(image)
        words = [chance.choice(chance.choice([options, WORDS])) for _ in range(chance.randint(1, 6))]
        script = shlex.join([name, *chance.choice(start), *words])
        result = await shell.run(script, cwd="/w", timeout=20)
        assert b"internal error" not in result.stderr and not result.timed_out, script[:300]
