import base64
import os
import subprocess

import pytest

from codework_client import errors
from codework_client.host_folder import HostFolder
from codework_protocol.files import path_from_wire
from tests.sandboxes.contract import archive, host_tree, output

FILES = {
    ".gitignore": "\ufeff*.log\r\n!keep.log\r\nbuild/\r\n/top\r\n[\r\n!build/again\r\n",
    "sub/.gitignore": "!b.log\nlocal/*\n!local/yes\nv[[:digit:]]\n***/deep\n\udcfe*\n",
    **dict.fromkeys(["sub/v1", "sub/vx", "sub/a/b/deep", "sub/\udcfe", "sub/\udcff"], "x"),
    **dict.fromkeys(["a.log", "keep.log", "top", "build/again", "sub/top", "sub/build", "sub/a.log"], "x"),
    **dict.fromkeys(["sub/b.log", "sub/local/no", "sub/local/yes", "sub/excluded"], "x"),
}


@pytest.fixture
def project(tmp_path):
    root = tmp_path / "project"
    for name, content in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(os.fsencode(content))
    git(root, "init", "-q")
    return root


def git(folder, *arguments):
    env = {"PATH": os.defpath, "HOME": str(folder)}
    return os.fsdecode(
        subprocess.check_output(["git", "-c", "core.quotePath=off", *arguments], cwd=folder, env=env)
    )


@pytest.mark.parametrize("folder", [".", "sub"])
async def test_going_in_ignores_what_git_ignores(client, project, folder):
    (project / ".git" / "info" / "exclude").write_text("excluded\n")
    async with await client.create_sandbox() as sandbox:
        await sandbox.copy_in(project / folder)
        entries = await sandbox.entries(recursive=True)
    copied = [path_from_wire(entry.path) for entry in entries if entry.type == "file"]
    assert copied == git(project / folder, "ls-files", "--others", "--exclude-standard").split()


async def test_git_decides_in_a_repository(client, project, tmp_path, monkeypatch):
    (tmp_path / "git").mkdir()
    (tmp_path / "git/ignore").write_text("keep.txt\n")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    (project / "keep.txt").write_text("private")
    (project / "build/other").write_text("ignored")
    git(project, "add", "-f", "a.log", "build/again")
    git(project / "sub", "init", "-q")
    async with await client.create_sandbox() as sandbox:
        await sandbox.copy_in(project)
        found = (
            "ls a.log keep.txt build/* sub/a.log sub/local/* 2>/dev/null; echo new | tee a.log > build/again"
        )
        assert (await output(sandbox, found)).split() == [
            "a.log",
            "build/again",
            "sub/a.log",
            "sub/local/yes",
        ]
        await sandbox.copy_out(".", project)
        await sandbox.copy_in(project / "build", "named")
        assert await output(sandbox, "ls named") == "again\nother\n"
    assert (project / "a.log").read_text() == (project / "build/again").read_text() == "new\n"


async def test_coming_out_ignores_the_same(client, project, tmp_path):
    async with await client.create_sandbox() as sandbox:
        await sandbox.copy_in(project, ignore=False)
        assert await output(sandbox, "ls -d .git/HEAD a.log") == ".git/HEAD\na.log\n"
        await sandbox.copy_out(".", tmp_path / "out")
    assert (
        sorted(host_tree(tmp_path / "out"))
        == git(project, "ls-files", "--others", "--exclude-standard").split()
    )


async def test_a_tree_larger_than_one_request_goes_in_parts(new_daemon, tmp_path):
    source = tmp_path / "in"
    (source / "locked").mkdir(parents=True)
    for number in range(40):
        (source / "locked" / f"f{number}").write_bytes(os.urandom(9000))
    (source / "locked" / "it's large").write_bytes(os.urandom(300_000))
    os.utime(source / "locked" / "it's large", (1000, 1000))
    os.link(source / "locked" / "f0", source / "locked" / "f0 again")
    os.mkfifo(source / "fifo")
    (source / "locked").chmod(0o555)
    daemon, progress = new_daemon(config="[limits]\nrequest_bytes = 100_000").start(), []
    async with daemon.connect() as client, await client.create_sandbox() as sandbox:
        copied = await sandbox.copy_in(source, on_progress=lambda done: progress.append(done.size))
        await sandbox.copy_out(".", tmp_path / "out")
    assert (copied.files, copied.skipped) == (42, ["fifo"])
    assert len(progress) > 5 and progress == sorted(progress) and progress[-1] == copied.total_size
    assert host_tree(tmp_path / "out") == host_tree(source)
    assert (tmp_path / "out" / "locked" / "it's large").stat().st_mtime == 1000
    assert (tmp_path / "out" / "locked").stat().st_mode & 0o777 == 0o555


@pytest.mark.parametrize(
    "archives",
    [
        [[("../outside/f", b"new")]],
        [[("d", "../outside"), ("d/f", b"new")]],
        [[("d", "../outside")], [("d/f", b"new")]],
        [[("d", "../outside")], [("d", None)]],
    ],
)
def test_an_archive_never_writes_outside_its_target(tmp_path, archives):
    (tmp_path / "outside").mkdir()
    folder = HostFolder(tmp_path / "target")
    with pytest.raises((errors.InvalidParams, errors.FileError)):
        for members in archives:
            folder.unpack(base64.b64decode(archive(*members)))
    assert not list((tmp_path / "outside").iterdir())


def test_a_link_in_the_way_is_replaced_and_not_followed(tmp_path):
    (tmp_path / "secret").write_text("old")
    folder = HostFolder(tmp_path / "target")
    (tmp_path / "target" / "f").symlink_to(tmp_path / "secret")
    folder.unpack(base64.b64decode(archive(("f", b"new"))))
    assert [(tmp_path / name).read_text() for name in ("secret", "target/f")] == ["old", "new"]
