"""Steps that the tests of sandboxes share."""

import asyncio
import base64
import io
import os
import tarfile

EVERY_BYTE = bytes(range(256)) * 5


def archive(*members):
    """Each is (name, content), where a str is a link's target and None a folder."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for name, content in members:
            info = tarfile.TarInfo(name)
            info.mode, info.mtime = 0o755, 1_600_000_000
            if isinstance(content, bytes):
                info.size = len(content)
            else:
                info.type, info.linkname = (tarfile.SYMTYPE, content) if content else (tarfile.DIRTYPE, "")
            tar.addfile(info, io.BytesIO(content) if isinstance(content, bytes) else None)
    return base64.b64encode(buffer.getvalue()).decode()


def host_tree(root):
    """Everything below a folder: content or link target, and whether it can be executed."""
    found = {}
    for path in root.rglob("*"):
        if path.is_symlink():
            found[str(path.relative_to(root))] = os.readlink(path)
        elif path.is_file():
            found[str(path.relative_to(root))] = (path.read_bytes(), bool(path.stat().st_mode & 0o100))
    return found


async def output(target, command, **options):
    result = await target.exec(command, **options)
    assert result.exit_code == 0, result
    return result.stdout


async def started(target, command, **options):
    """Starts an exec, and returns its task once it has written something."""
    heard = asyncio.Event()
    task = asyncio.ensure_future(target.exec(command, on_output=lambda *_: heard.set(), **options))
    await asyncio.wait_for(heard.wait(), 60)
    return task
