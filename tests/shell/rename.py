"""Renames a symbol across a source tree through the installed command, and compares with real bash.

`python -m tests.shell.rename FOLDER SYMBOL` does it for any checkout, which it leaves as it is.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from tests.daemons import serving

from . import real
from .table import ENV


def _contents(folder):
    return {
        str(path.relative_to(folder)): path.readlink()
        if path.is_symlink()
        else (path.lstat().st_mode & 0o100, path.read_bytes())
        for path in folder.rglob("*")
        if path.is_symlink() or path.is_file()
    }


def compare(daemon, source, symbol, scratch, driver="memory"):
    """The files that real bash changed, and those that the sandbox left different from it."""
    script = rf"grep -rlw {symbol} . | xargs sed -i 's/\b{symbol}\b/renamed_{symbol}/g'"
    work, copied = scratch / "work", scratch / "copied"
    shutil.copytree(
        source, work, symlinks=True, ignore=shutil.ignore_patterns(".git", ".gitignore", "__pycache__")
    )
    before = _contents(work)

    def cli(*arguments):
        done = daemon.cli(*arguments)
        assert done.returncode == 0, done.stderr
        return done

    box = cli("sandbox", "create", "--driver", driver).stdout.strip()
    try:
        cli("cp", work, f"{box}:/")
        assert cli("exec", "-s", box, "--cwd", "/work", "-e", f"LC_ALL={ENV['LC_ALL']}", script).stderr == ""
        cli("cp", f"{box}:/work", copied)
    finally:
        cli("sandbox", "close", box)
    assert real.run(script, timeout=120, folder=work).status == 0
    wanted, got = _contents(work), _contents(copied)
    changed = [name for name in wanted if wanted[name] != before[name]]
    return changed, sorted(name for name in wanted | got if wanted.get(name) != got.get(name))


if __name__ == "__main__":
    with serving() as daemon, tempfile.TemporaryDirectory() as scratch:
        changed, wrong = compare(daemon, Path(sys.argv[1]), sys.argv[2], Path(scratch))
    print(*wrong, f"{len(changed)} files changed, {len(wrong)} differ from real bash", sep="\n")
    sys.exit(bool(wrong))
