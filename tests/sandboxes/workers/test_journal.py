"""The parts of the journal, without a process."""

import random

import pytest

from codework_server.sandboxes.virtual.workers.journal import changes
from codework_server.sandboxes.virtual.workers.layout import gaps_between, locate, size_of
from codework_shell.fs import Files, Tree
from codework_shell.fs.nodes import File, Folder
from codework_shell.fs.table import Table
from codework_shell.limits import Limits


def test_each_byte_of_a_log_has_its_own_place():
    position = 0
    for index in range(12):
        assert locate(position) == (index, 0, size_of(index))
        position += size_of(index)
        assert locate(position - 1) == (index, size_of(index) - 1, 1)


def test_the_gaps_are_all_that_no_log_holds():
    assert gaps_between([[4096, 40960], [8192]]) == ([(0, 4096), (12288, 40960)], 49152)


def contents(table):
    return (table.entries, table.size), {
        node.ino: (
            *(node.parent, node.name, node.stat()),
            b"".join(node.chunks) if isinstance(node, File) else None,
            dict(node.entries) if isinstance(node, Folder) else getattr(node, "target", None),
        )
        for page in table.pages.values()
        for node in page.values()
    }


def disturb(files, chance):
    def path():
        return "/".join(chance.choices("abc", k=chance.randint(1, 3)))

    def patch(mode):
        with files.open(path(), mode) as stream:
            stream.seek(chance.choice([0, 5, 65535, 140_000]))
            stream.write(chance.randbytes(chance.choice([1, 100, 70_000])))
            if chance.random() < 0.3:
                stream.truncate(chance.choice([0, 3, 65536, 200_000]))

    steps = [
        lambda: files.mkdir(path()),
        lambda: files.rename(path(), path()),
        lambda: files.rename(path(), path()),
        lambda: files.unlink(path()),
        lambda: files.rmdir(path()),
        lambda: files.symlink("nowhere", path()),
        lambda: files.chmod(path(), chance.choice([0o700, 0o755])),
        lambda: patch("a"),
        lambda: patch("r+"),
        files.tree.snapshot,
    ]
    for _ in range(chance.randint(1, 30)):
        try:
            chance.choice(steps)()
        except OSError:
            pass


@pytest.mark.parametrize("seed", range(10))
def test_a_change_replays_to_the_same_tree_and_its_reverse_undoes_it(seed):
    chance, tree = random.Random(seed), Tree(Limits())
    replayed = Table(tree.snapshot())
    for _ in range(60):
        before, originals = contents(replayed), {}
        tree.table.originals = originals
        disturb(Files(tree), chance)
        changes.apply(replayed, changes.describe(originals, tree.table.get))
        assert contents(replayed) == contents(tree.table)
        undone = Table(replayed.freeze())
        changes.undo(undone, originals)
        assert contents(undone) == before
