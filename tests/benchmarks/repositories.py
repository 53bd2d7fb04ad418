"""A large repository against plain git, in the same run and turn about.

    python -m tests.benchmarks.repositories [FILES] [ROUNDS]

It uses the `local` driver: a container adds its engine's start and removal, which `containers` measures.
"""

import asyncio
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from codework_client import command
from tests.rigs.repositories import git, make_repository

from .containers import Stopwatch
from .measure import running

# Ours, git's, and what is wanted: so many times git's, plus so many milliseconds.
TARGETS = [
    ("create", "git worktree add", 1.5, 0),
    ("first idle run", "git status", None, 0),
    ("idle run", "git status", 4, 200),
    ("page of fs.list", "git status", 3, 200),
    ("close", "git worktree remove", 1.5, 0),
]


def make_large_repository(folder, files):
    """A hundred files to a folder, and thirty folders to a package."""
    make_repository(folder)
    stream = ["commit refs/heads/main\ncommitter a <a@example.com> 0 +0000\ndata 0\nfrom refs/heads/main^0\n"]
    for number in range(files):
        text = f"def function_{number}():\n    return {number}\n" * 20
        path = f"package{number // 3000}/module{number // 100}/file{number}.py"
        stream.append(f"M 644 inline {path}\ndata {len(text)}\n{text}\n")
    subprocess.run(["git", "fast-import", "--quiet"], cwd=folder, input="".join(stream).encode(), check=True)
    return folder


def bare_round(repository, watch):
    worktree = repository.with_name("bare")
    with watch.timing("git worktree add"):
        git(repository, "worktree", "add", "-q", "--detach", worktree, "main")
    # Git reads every file again until its index is newer than they are, by the second.
    time.sleep(1)
    git(worktree, "status")
    for _ in range(3):
        with watch.timing("git status"):
            git(worktree, "status")
    with watch.timing("git worktree remove"):
        git(repository, "worktree", "remove", worktree)


async def our_round(client, repository, branch, watch):
    with watch.timing("create"):
        sandbox = await client.create_sandbox(sandbox="local", cwd=repository, branch=branch)
    await asyncio.sleep(1)
    for name in ("first idle run", "idle run", "idle run", "idle run"):
        with watch.timing(name):
            result = await sandbox.run("Nothing", agent=command("true"))
        assert (result.files_changed, result.notices) == (0, [])
    cursor = None
    for _ in range(5):
        with watch.timing("page of fs.list"):
            cursor = (await client.fs_list(sandbox_id=sandbox.id, recursive=True, cursor=cursor)).next_cursor
    with watch.timing("close"):
        assert (await sandbox.close()).preserved_worktree_path is None


async def main(files=30_000, rounds=3):
    watch = Stopwatch()
    with tempfile.TemporaryDirectory() as folder, running() as daemon:
        repository = make_large_repository(Path(folder).resolve() / "large", files)
        async with daemon.connect() as client:
            await (
                await client.create_sandbox(sandbox="local", cwd=make_repository(Path(folder, "warm")))
            ).close()
            for number in range(rounds):
                await asyncio.to_thread(bare_round, repository, watch)
                await our_round(client, repository, f"round-{number}", watch)
    print(f"{files} files")
    for ours, bare, times, more in TARGETS:
        took, baseline = watch.median_ms(ours), watch.median_ms(bare)
        wanted = f"wanted {times * baseline + more:7.0f} ms" if times else ""
        print(f"{ours:16}{took:7.0f} ms   {bare:20}{baseline:7.0f} ms   {wanted}")


if __name__ == "__main__":
    asyncio.run(main(*map(int, sys.argv[1:])))
