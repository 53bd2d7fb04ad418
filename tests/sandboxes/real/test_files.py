"""What `fs.*` keeps of a real file when it replaces it, and listings by the page."""

import pytest

from codework_client import errors
from codework_protocol.files import path_to_wire

from ..contract import archive, output
from .choices import both_kinds, one_container

FILL = "head -c 100M /dev/zero > filler 2>/dev/null; true"


@both_kinds
async def test_a_write_keeps_modes_links_and_second_names(create):
    sandbox = await create()
    await output(
        sandbox, "echo old | tee key hard; chmod 640 key; ln -s key soft; ln hard twin; ln -s new ahead"
    )
    for name in ("soft", "hard", "ahead"):
        await sandbox.write(name, f"{name} and longer\n")
    await sandbox.write("twin", "2\n")
    state = "stat -c %a key; readlink soft ahead; cat key hard new; ls -A | grep -c codework-draft; true"
    assert await output(sandbox, state) == "640\nkey\nnew\nsoft and longer\n2\nahead and longer\n0\n"


@one_container
async def test_on_a_full_disk_each_call_leaves_the_files_as_they_were(create, client):
    sandbox, large = await create(), "y" * 50_000
    await sandbox.write("large", large)
    await output(sandbox, f"cd /dev/shm; echo old | tee a hard; ln hard twin; {FILL}")
    state = "wc -c < large; cd /dev/shm; ls -A; cat a hard"
    before, at = await output(sandbox, state), {"sandbox_id": sandbox.id}
    for call in (
        lambda: sandbox.edit("/dev/shm/a", "old", large),
        lambda: sandbox.write("/dev/shm/hard", large),
        lambda: sandbox.write("/dev/shm/new", large),
        lambda: client.fs_write(**at, path="/dev/shm/a", content=large, append=True),
        lambda: client.fs_move(**at, path="large", to="/dev/shm/a", overwrite=True),
        lambda: client.fs_import(**at, path="/dev/shm", archive=archive(("d/n", b""), ("a", large.encode()))),
    ):
        with pytest.raises(errors.FileError, match="No space left"):
            await call()
        assert await output(sandbox, state) == before


@both_kinds
async def test_the_pages_of_a_listing_make_the_whole(create, client):
    sandbox = await create()
    await output(
        sandbox,
        """for d in a a.b a-b a/a a/a/a 'b *' $'\\xff' é $(seq 20); do mkdir -p "$d"; touch "$d/"{-,.x}; done
        touch ./- a0; mkdir empty; ln -s a link""",
    )
    script = "shopt -s globstar dotglob; for name in **; do printf '%s\\0' \"$name\"; done > a0"
    await output(sandbox, script)
    names = await sandbox.read_bytes("a0")
    whole = sorted(map(path_to_wire, names.decode(errors="surrogateescape").split("\0")[:-1]))
    listed, cursor = [], None
    while not listed or cursor:
        page = await client.fs_list(sandbox_id=sandbox.id, recursive=True, limit=7, cursor=cursor)
        listed, cursor = [*listed, *(each.path for each in page.entries)], page.next_cursor
    assert listed == whole
