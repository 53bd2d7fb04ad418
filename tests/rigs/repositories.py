"""Host repositories for tests."""

import os
import subprocess


def git(folder, *arguments, check=True):
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    identity = ["-c", "user.name=Host User", "-c", "user.email=host@example.com"]
    done = subprocess.run(["git", *identity, *arguments], cwd=folder, env=env, capture_output=True, text=True)
    assert not (check and done.returncode), done.stderr
    return done.stdout.strip()


def commit(folder, files, message="Change files"):
    """Writes and commits `files`, a mapping of paths to text, and returns the commit."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    git(folder, "add", "--", *files)
    git(folder, "commit", "-qm", message)
    return git(folder, "rev-parse", "HEAD")


def make_repository(folder, files=None):
    """A repository on `main`, with an identity and one commit."""
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-qb", "main")
    git(folder, "config", "user.name", "Host User")
    git(folder, "config", "user.email", "host@example.com")
    commit(folder, files or {"README.md": "hello\n", ".gitignore": ".env\nnode_modules/\n"}, "Start")
    return folder


def track_with_lfs(folder, files):
    """Commits `files` with every `*.dat` in LFS."""
    git(folder, "lfs", "install", "--local")
    return commit(folder, {".gitattributes": "*.dat filter=lfs diff=lfs merge=lfs -text\n", **files})


def lfs_content(folder, name):
    """What the host's store has for the pointer that `name`, such as `main:a.dat`, gives."""
    _, _, _, oid, _, _ = git(folder, "cat-file", "blob", name).split()
    oid, store = oid.removeprefix("sha256:"), git(folder, "rev-parse", "--git-common-dir")
    return (folder / store / "lfs/objects" / oid[:2] / oid[2:4] / oid).read_text()
