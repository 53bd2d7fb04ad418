"""Real bash and the real tools, in a bubblewrap jail that holds nothing else.

`ORACLE_PREFIX` names a prefix whose `bin` has the tools that are newer than the system's.
"""

import functools
import os
import shutil
import subprocess

from .table import ENV, Answer

PREFIX = os.environ.get("ORACLE_PREFIX", "/opt/codework-oracle")
TOOLS = "gawk rg tree bc xxd patch sqlite3 column zip unzip file envsubst strings bzip2 xz ed less ps"


def run(script, setup="", timeout=20, folder=None):
    """`folder` is a folder of the host to work in, in place of an empty one."""
    jail = ["bwrap", "--unshare-all", "--die-with-parent", "--uid", "1000", "--gid", "1000"]
    for path in ("/usr", "/etc/alternatives", "/etc/magic"):
        jail += ["--ro-bind-try", path, path]
    for name in ("bin", "lib", "lib64"):
        jail += ["--symlink", f"usr/{name}", f"/{name}"]
    jail += ["--ro-bind-try", PREFIX, "/oracle", "--dev", "/dev", "--proc", "/proc"]
    jail += ["--bind", str(folder), "/w"] if folder else ["--perms", "0755", "--tmpfs", "/w"]
    jail += ["--tmpfs", "/tmp", "--chdir", "/w"]
    done = subprocess.run(
        [*jail, "sh", "-c", 'bash -c "$1" >/dev/null 2>&1; exec bash -c "$2"', "sh", setup, script],
        env={**ENV, "PATH": "/oracle/bin:/usr/bin:/bin"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=timeout,
        umask=0o022,
    )
    return Answer(done.stdout, done.stderr, done.returncode)


@functools.cache
def missing():
    """Why the real tools cannot be asked here, or None."""
    if not shutil.which("bwrap"):
        return "bubblewrap is not installed"
    check = f"""
        [[ $BASH_VERSION == 5.2.* ]] || echo 'bash 5.2'
        for tool in {TOOLS}; do type -P $tool >/dev/null || echo $tool; done
        [[ $(jq --version) == jq-1.8* ]] || echo 'jq 1.8'
        [[ $(yq --version) == *' v4.'* ]] || echo 'yq 4'
    """
    answer = run(check)
    if answer.status:
        return f"bubblewrap does not start: {answer.stderr.decode().strip()}"
    lacking = answer.stdout.decode().splitlines()
    return f"not installed: {', '.join(lacking)}" if lacking else None
