"""The part of the contract that finds files."""

import asyncio

import pytest

from codework_client import errors
from codework_protocol import methods

from .helpers import archive, output


async def plant(client, sandbox, folder, files):
    await client.fs_import(sandbox_id=sandbox.id, path=folder, archive=archive(*files.items()))


class SearchContract:
    async def test_glob_matches_whole_paths_and_pages(self, client, sandbox):
        names = ["-a.py", ".hidden.py", "a b/c.py", "a b/d/e.py", "a b/d/é\n.txt", "z.rs"]
        await plant(client, sandbox, "globbed", {**dict.fromkeys(names, b"x"), "loop": "."})

        async def found(pattern, **options):
            return [each.path for each in await sandbox.glob(pattern, "globbed", **options)]

        assert await found("*.py") == names[:2]
        assert await found("**/*.{py,rs}") == [*names[:4], "z.rs"]
        assert await found("a b/*", directories=True) == ["a b/c.py", "a b/d"]
        paged, cursor = [], None
        for _ in range(4):
            page = await client.fs_glob(
                sandbox_id=sandbox.id, path="globbed", pattern="**", limit=2, cursor=cursor
            )
            paged, cursor = paged + [each.path for each in page.entries], page.next_cursor
        assert (paged, cursor) == (sorted([*names, "loop"]), None)

    async def test_globs_match_a_name_that_is_not_utf_8(self, sandbox):
        name = "caf\uefe9/\uefff.txt"
        await sandbox.write(f"latin/{name}", "hit\n")
        for pattern in ("**", "*/?.txt", name):
            assert [each.path for each in await sandbox.glob(pattern, "latin")] == [name]
        assert [each.path async for each in sandbox.search("hit", "latin", glob="*.txt")] == [name]

    async def test_ignore_files_count_from_above_and_within(self, client, sandbox):
        files = dict.fromkeys(
            ["a.log", "b/keep.log", "b/x.log", "b/y", "b/z", "out/o", ".git/HEAD"], b"hit\n"
        )
        rules = {
            ".gitignore": b"\xef\xbb\xbf*.log\r\nout/\r\n",
            "b/.gitignore": b"!keep.log",
            "b/.ignore": b"/y",
        }
        await plant(client, sandbox, "ignoring", files | rules)

        async def found(path, **options):
            return [each.path async for each in sandbox.search("hit", path, **options)]

        assert await found("ignoring") == ["b/keep.log", "b/z"]
        assert await found("ignoring/b") == ["keep.log", "z"]
        assert await found("ignoring/out") == ["o"]
        assert await found("ignoring/a.log") == ["a.log"]
        assert await found("ignoring", ignore=False) == sorted(files)
        await sandbox.exec("rm -r ignoring")

    async def test_search_reads_text_however_it_was_saved(self, client, sandbox):
        text = "née one\ntwo\nthree"
        saved = {"bom": text.encode("utf-8-sig"), "crlf": text.replace("\n", "\r\n").encode()}
        saved |= {"plain": text.encode(), "wide": text.encode("utf-16")}
        await plant(client, sandbox, "saved", {**saved, "binary": text.encode() + b"\0", "link": "plain"})
        found = [
            each async for each in sandbox.search(r"^NÉE \w+$|ree$", "saved", ignore_case=True, context=1)
        ]
        assert [
            (each.path, each.line, each.column, each.text, each.before, each.after) for each in found
        ] == [
            (name, *match)
            for name in saved
            for match in [(1, 1, "née one", [], ["two"]), (3, 3, "three", ["two"], [])]
        ]
        assert [each.path async for each in sandbox.search("TWO", "saved", ignore_case=True)] == [*saved]

    async def test_search_filters_and_pages(self, client, sandbox):
        await plant(client, sandbox, "paged", {"a.py": b"f(\nf(\nf(\n", "b/c.py": b"f(", "b.txt": b"f("})

        async def found(**options):
            matches = sandbox.search("f(", "paged", literal=True, limit=2, **options)
            return [f"{each.path}:{each.line}" async for each in matches]

        assert await found() == ["a.py:1", "a.py:2", "a.py:3", "b.txt:1", "b/c.py:1"]
        assert await found(files_only=True) == ["a.py:1", "b.txt:1", "b/c.py:1"]
        assert await found(glob="c.*") == ["b/c.py:1"]
        assert await found(glob="!*.py") == ["b.txt:1"]

    async def test_search_in_a_large_file_and_a_long_line(self, sandbox):
        await output(sandbox, "mkdir large; seq 700000 >large/n; printf '%9000s!\\n' x >>large/n")
        found = [each async for each in sandbox.search("^(61505.|700000)$|x!", "large", context=1)]
        assert [each.line for each in found] == [*range(615050, 615060), 700000, 700001]
        assert all(each.before == [str(each.line - 1)] for each in found)
        assert found[-1].truncated and found[-1].column == 9000 and found[-1].text.endswith("x!")
        await output(sandbox, "rm -r large")

    async def test_bad_searches_name_the_cause(self, client, sandbox):
        with pytest.raises(errors.InvalidParams, match="missing \\)"):
            await client.fs_search(sandbox_id=sandbox.id, pattern="f(")
        with pytest.raises(errors.InvalidParams, match="unclosed"):
            await sandbox.glob("[a")
        with pytest.raises(errors.FileNotFound):
            await sandbox.glob("*", "nowhere")


async def changes_until(watch, path, kind):
    """The first thing that is said of each path, up to that change."""
    seen = {}
    async with asyncio.timeout(120):
        async for found in watch.changes():
            seen = {each.path: each.kind for each in found.changes} | seen
            if found.overflow or any((each.path, each.kind) == (path, kind) for each in found.changes):
                break
    return seen


class WatchContract:
    async def test_a_watch_sees_changes_by_any_means(self, client, sandbox):
        files = {".gitignore": b"*.log\n", "edited": b"1", "gone": b"", "old/deep/f": b"", "same": b""}
        await plant(client, sandbox, "watched", files)
        async with await sandbox.watch("watched") as watch:
            assert not (await watch.next(0)).changes
            await sandbox.write("watched/written", "")
            await output(
                sandbox, "cd watched; echo 2 >>edited; rm gone; mv old new; echo >a.log; touch ../out"
            )
            seen = await changes_until(watch, "new/deep/f", "created")
            await output(sandbox, "echo >watched/new/deep/last")
            seen = await changes_until(watch, "new/deep/last", "created") | seen
        moved = ["", "/deep", "/deep/f"]
        assert seen == {
            "written": "created",
            "edited": "modified",
            "gone": "deleted",
            "new/deep/last": "created",
            **{f"old{each}": "deleted" for each in moved},
            **{f"new{each}": "created" for each in moved},
        }

    async def test_a_watch_outlasts_its_folder_and_heeds_its_pattern(self, sandbox):
        await sandbox.write("remade/a.py", "")
        async with await sandbox.watch("remade", "**/*.py") as watch:
            await output(sandbox, "rm -r remade")
            assert await changes_until(watch, "a.py", "deleted") == {"a.py": "deleted"}
            await output(sandbox, "mkdir -p remade/b; touch remade/b/c.{txt,py}")
            assert await changes_until(watch, "b/c.py", "created") == {"b/c.py": "created"}

    async def test_too_many_changes_are_an_overflow(self, sandbox):
        await output(sandbox, "mkdir flooded flood; cd flood; touch {1..1100}")
        async with await sandbox.watch("flooded") as watch:
            await output(sandbox, "mv flood flooded")
            found = await watch.next(120_000)
        assert found.overflow and len(found.changes) == 1000
        await output(sandbox, "rm -r flooded")

    async def test_a_watch_notifies_until_it_is_ended(self, client, sandbox):
        await output(sandbox, "mkdir notifying")
        heard = asyncio.Queue()
        with client.listening(methods.FS_CHANGED, heard.put_nowait):
            watching = await client.fs_watch(sandbox_id=sandbox.id, path="notifying")
            watch = {"sandbox_id": sandbox.id, "watch_id": watching.watch_id}
            await sandbox.write("notifying/f", "")
            coming = (
                heard.get() if client.transport.duplex else client.fs_changes(**watch, timeout_ms=120_000)
            )
            assert [each.path for each in (await asyncio.wait_for(coming, 120)).changes] == ["f"]
        await client.fs_unwatch(**watch)
        with pytest.raises(errors.WatchNotFound):
            await client.fs_changes(**watch)
        with pytest.raises(errors.FileNotFound):
            await sandbox.watch("nowhere")
