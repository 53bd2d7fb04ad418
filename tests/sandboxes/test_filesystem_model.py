"""Random operations on both virtual drivers and on a real directory must agree, errors included."""

import asyncio
import errno
import os
import shutil
import stat
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from codework_protocol.sandboxes import CreateSandbox
from codework_protocol.server import ServerLimits
from codework_server.config import Config
from codework_server.sandboxes.driver import Spec
from codework_server.sandboxes.drivers.memory import MemoryDriver
from codework_server.sandboxes.drivers.sqldb import SqldbDriver
from codework_server.sandboxes.virtual.blobs import Cache
from codework_shell.streams import CHUNK

# No path or target holds "..", so nothing can lead out of the real directory.
paths = st.lists(st.sampled_from(["a", "b", "é\udcff"]), min_size=1, max_size=3).map("/".join)
odd_paths = st.tuples(paths, st.sampled_from(["", "", "", "", "/", "/."])).map("".join)
sizes = st.sampled_from([0, 1, 7, CHUNK - 1, CHUNK, CHUNK + 1, 2 * CHUNK + 5])
contents = st.tuples(st.binary(min_size=3, max_size=3), sizes).map(
    lambda pair: (pair[0] * pair[1])[: pair[1]]
)
FLAGS = {"w": os.O_TRUNC, "a": os.O_APPEND, "x": os.O_EXCL, "c": 0}


def attempt(operation):
    try:
        return operation()
    except OSError as error:
        return errno.errorcode[error.errno]


def virtual_tree(files, folder="."):
    found = {}
    for name, status in files.scandir(folder):
        path = f"{folder}/{name}"
        if status.is_dir:
            found |= {path: status.mode, **virtual_tree(files, path)}
        else:
            found[path] = (
                status.mode,
                status.size,
                files.readlink(path) if status.is_link else files.read_bytes(path),
            )
    return found


def real_tree(root):
    found = {}
    for path in Path(root).rglob("*"):
        status = path.lstat()
        name = f"./{path.relative_to(root)}"
        if stat.S_ISDIR(status.st_mode):
            found[name] = status.st_mode
        else:
            found[name] = (
                status.st_mode,
                status.st_size,
                os.readlink(path) if path.is_symlink() else path.read_bytes(),
            )
    return found


class Filesystems(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.home = Path(tempfile.mkdtemp())
        self.real = self.home / "real"
        self.real.mkdir()
        self.umask = os.umask(0o022)
        self.runner = asyncio.Runner()
        self.sqldb = SqldbDriver(self.home, Config())
        self.sqldb._cache = Cache(0)  # So that every read really goes to the database.
        self.spec = self.new_spec({"persist": True})
        self.sandboxes = [
            self.runner.run(MemoryDriver(self.home, Config()).create(self.new_spec({}))),
            self.runner.run(self.sqldb.create(self.spec)),
        ]
        self.snapshots = 0

    @staticmethod
    def new_spec(options):
        return Spec(
            "id", "key", CreateSandbox(options=options), ServerLimits(), lambda _: asyncio.sleep(0), print
        )

    def teardown(self):
        for sandbox in self.sandboxes:
            self.runner.run(sandbox.close())
        self.runner.close()
        os.umask(self.umask)
        shutil.rmtree(self.home)

    def at(self, path):
        return f"{self.real}/{path}"

    def agree(self, virtual, real):
        expected = attempt(real)
        for sandbox in self.sandboxes:
            assert self.runner.run(sandbox.change(lambda files: attempt(lambda: virtual(files)))) == expected

    @rule(path=odd_paths)
    def mkdir(self, path):
        self.agree(lambda files: files.mkdir(path), lambda: os.mkdir(self.at(path)))

    @rule(path=odd_paths)
    def rmdir(self, path):
        self.agree(lambda files: files.rmdir(path), lambda: os.rmdir(self.at(path)))

    @rule(path=odd_paths)
    def unlink(self, path):
        self.agree(lambda files: files.unlink(path), lambda: os.unlink(self.at(path)))

    @rule(target_path=paths, path=odd_paths)
    def symlink(self, target_path, path):
        self.agree(
            lambda files: files.symlink(target_path, path), lambda: os.symlink(target_path, self.at(path))
        )

    @rule(old=odd_paths, new=odd_paths)
    def rename(self, old, new):
        self.agree(lambda files: files.rename(old, new), lambda: os.rename(self.at(old), self.at(new)))

    @rule(path=odd_paths, mode=st.integers(0, 0o77))
    def chmod(self, path, mode):
        """The owner keeps every right, as the test may run as root, whom nothing is refused."""
        self.agree(
            lambda files: files.chmod(path, 0o700 | mode), lambda: os.chmod(self.at(path), 0o700 | mode)
        )

    @rule(path=odd_paths, moment=st.integers(0, 10**18))
    def set_time(self, path, moment):
        self.agree(
            lambda files: files.utime(path, moment, moment) or files.stat(path).mtime_ns,
            lambda: os.utime(self.at(path), ns=(moment, moment)) or os.stat(self.at(path)).st_mtime_ns,
        )

    @rule(path=odd_paths, size=sizes)
    def truncate(self, path, size):
        self.agree(lambda files: files.truncate(path, size), lambda: os.truncate(self.at(path), size))

    @rule(path=odd_paths, how=st.sampled_from("wwaxcc"), offset=sizes, data=contents)
    def write(self, path, how, offset, data):
        def virtual(files):
            with files.open(path, how) as stream:
                stream.seek(offset)
                stream.write(data)

        def real():
            descriptor = os.open(self.at(path), os.O_WRONLY | os.O_CREAT | FLAGS[how], 0o666)
            os.lseek(descriptor, offset, os.SEEK_SET)
            os.write(descriptor, data)
            os.close(descriptor)

        self.agree(virtual, real)

    @rule(path=odd_paths)
    def look(self, path):
        self.agree(lambda files: files.listdir(path), lambda: sorted(os.listdir(self.at(path))))
        self.agree(lambda files: files.lstat(path).mode, lambda: os.lstat(self.at(path)).st_mode)

    @rule()
    def snapshot(self):
        shutil.copytree(self.real, self.home / f"snapshot{self.snapshots}", symlinks=True)
        for sandbox in self.sandboxes:
            self.runner.run(sandbox.snapshots.take(str(self.snapshots)))
        self.snapshots += 1

    @rule(choice=st.integers(0, 100))
    def restore(self, choice):
        if self.snapshots:
            shutil.rmtree(self.real)
            shutil.copytree(self.home / f"snapshot{choice % self.snapshots}", self.real, symlinks=True)
            for sandbox in self.sandboxes:
                self.runner.run(sandbox.snapshots.restore(str(choice % self.snapshots)))

    @rule()
    def reopen_the_database(self):
        self.runner.run(self.sandboxes[1].release())
        self.sandboxes[1] = self.runner.run(self.sqldb.adopt(self.spec, {}))

    @invariant()
    def the_trees_are_the_same(self):
        expected = real_tree(self.real)
        for sandbox in self.sandboxes:
            assert self.runner.run(sandbox.call(virtual_tree)) == expected
            sizes = [
                each[1] for each in expected.values() if isinstance(each, tuple) and stat.S_ISREG(each[0])
            ]
            assert (sandbox.tree.used_bytes(), sandbox.tree.table.entries) == (sum(sizes), len(expected))


TestFilesystems = pytest.mark.slow(Filesystems.TestCase)
TestFilesystems.settings = settings(max_examples=80, stateful_step_count=50)
