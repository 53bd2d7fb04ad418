"""A root filesystem made of this machine's own programs, so that no test needs a registry."""

import io
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

PROGRAMS = ["bash", "dash", "git", "tar", "gzip", "grep", "sed", "find", "xargs", "ps", "setsid", "mawk"]
FOLDERS = ["/usr/lib/git-core", "/usr/share/git-core"]
LINKS = {name: f"usr/{name}" for name in ("bin", "sbin", "lib", "lib64")} | {
    "usr/bin/sh": "dash",
    "usr/bin/awk": "mawk",
}
TEXTS = {
    "etc/passwd": "root:x:0:0::/root:/bin/bash\nagent:x:1000:1000::/home/agent:/bin/bash\n",
    "etc/group": "root:x:0:\nagent:x:1000:\n",
    "etc/hosts": "127.0.0.1 localhost\n",
}
# Folded into libc, so that nothing here links to them, but prebuilt programs still do.
OLD_LIBRARIES = ["librt.so.1", "libdl.so.2", "libpthread.so.0", "libutil.so.1"]
PERL = {str(folder): folder for folder in Path("/usr/lib").glob("*/perl-base")}
"""The `files` that perl needs."""


def write_rootfs(target, programs=(), files=None):
    """Writes a tar for `docker import`. `files` maps a path in the image to a file or folder here."""
    listed = subprocess.run(["dpkg", "-L", "coreutils"], capture_output=True, text=True, check=True).stdout
    binaries = re.findall(r"^(?:/usr)?/bin/.+", listed, re.MULTILINE)
    binaries += [shutil.which(name, path="/usr/bin") or shutil.which(name) for name in (*PROGRAMS, *programs)]
    sources = {f"/usr/bin/{Path(binary).name}": binary for binary in binaries}
    sources |= {"/usr" + str(library).removeprefix("/usr"): library for library in _libraries(binaries)}
    sources |= {folder: folder for folder in FOLDERS} | dict(files or {})
    with tarfile.open(target, "w") as archive:
        _add_skeleton(archive, {name: text for name, text in TEXTS.items() if f"/{name}" not in sources})
        for inside, source in sources.items():
            archive.add(Path(source).resolve(), inside.lstrip("/"))


def _libraries(binaries):
    listed = subprocess.run(["ldd", *binaries], capture_output=True, text=True).stdout
    found = {Path(path) for path in re.findall(r"\s(/\S+) \(0x", listed)}
    libc = next(path for path in found if path.name == "libc.so.6")
    return sorted(found | {libc.with_name(name) for name in OLD_LIBRARIES})


def _add_skeleton(archive, texts):
    def add(name, content=b"", **fields):
        member = tarfile.TarInfo(name)
        member.size = len(content)
        for field, value in fields.items():
            setattr(member, field, value)
        archive.addfile(member, io.BytesIO(content))

    for name in ("usr", "usr/bin", "usr/sbin", "usr/lib", "usr/lib64", "etc", "root", "home"):
        add(name, type=tarfile.DIRTYPE, mode=0o755)
    add("tmp", type=tarfile.DIRTYPE, mode=0o1777)
    if "etc/passwd" in texts:
        add("home/agent", type=tarfile.DIRTYPE, mode=0o755, uid=1000, gid=1000)
    for name, target in LINKS.items():
        add(name, type=tarfile.SYMTYPE, linkname=target)
    for name, text in texts.items():
        add(name, text.encode())
