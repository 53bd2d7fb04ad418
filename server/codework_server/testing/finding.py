"""The part of the contract that finds files."""

import pytest

from codework_client import errors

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
