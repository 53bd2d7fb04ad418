import asyncio

import pytest
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_tests.integration_tests import SandboxIntegrationTests
from target import DRIVER, SQUARES, run_example

from codework_client import connect_blocking
from codework_client.errors import SandboxNotFound
from codework_client.integrations.deepagents import CodeworkSandbox


@pytest.fixture(scope="module")
def backend():
    with CodeworkSandbox(DRIVER) as made:
        yield made


class TestConformance(SandboxIntegrationTests):
    @pytest.fixture(scope="class")
    def sandbox(self, backend):
        return backend


class Scripted(GenericFakeChatModel):
    def bind_tools(self, tools, **_):
        return self


def test_the_example(capsys):
    calls = [
        ("execute", {"command": SQUARES}),
        ("write_file", {"file_path": "/tmp/more.txt", "content": "15\n"}),
        ("edit_file", {"file_path": "/tmp/more.txt", "old_string": "15", "new_string": "16"}),
        ("execute", {"command": "cat /tmp/more.txt >>squares.txt"}),
    ]
    replies = [
        AIMessage("", tool_calls=[{"name": name, "args": args, "id": f"call-{number}"}])
        for number, (name, args) in enumerate(calls)
    ]
    run_example("deepagents", Scripted(messages=iter([*replies, "Done."])))
    assert capsys.readouterr().out == "1\n4\n9\n16\n\n"


def test_output_keeps_its_order_and_a_timeout_says_so(backend):
    done = backend.execute("echo a; echo b >&2; echo c; exit 3")
    assert (done.output, done.exit_code) == ("a\nb\nc\n", 3)
    late = backend.execute("sleep 600", timeout=1)
    assert late.exit_code == 124 and "[codework: " in late.output


async def test_cancelling_kills_the_command(backend):
    command = asyncio.create_task(backend.aexecute("echo $$ >/tmp/pid; exec sleep 600"))
    while (await backend.aexecute("test -s /tmp/pid")).exit_code:
        await asyncio.sleep(0.02)
    command.cancel()
    while not (await backend.aexecute("kill -0 $(cat /tmp/pid)")).exit_code:
        await asyncio.sleep(0.02)


def test_a_file_with_a_mark_and_crlf_is_read_and_edited_like_any(backend):
    backend.sandbox.write("dos.txt", "\ufeffone\r\ntwo\r\nthree\r\n")
    assert backend.read("dos.txt").file_data["content"] == "one\ntwo\nthree"
    assert backend.edit("dos.txt", "one\ntwo", "1\n2").occurrences == 1
    assert backend.edit("dos.txt", "three", "3\n4").occurrences == 1
    assert backend.sandbox.read("dos.txt") == "\ufeff1\r\n2\r\n3\r\n4\r\n"


def test_pages_of_a_large_file_join_up(backend):
    lines = [f"{number} {'é' * 500}" for number in range(3000)]
    backend.write("large.txt", "\n".join(lines))
    pages = [backend.read("large.txt")]
    while pages[-1].next_offset:
        pages.append(backend.read("large.txt", pages[-1].next_offset))
    assert "\n".join(page.file_data["content"] for page in pages) == "\n".join(lines)
    assert len(pages) > 2 and pages[-1].total_lines == 3000


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("*.py", [".hidden/c.py", "a.py", "src/b.py"]),
        ("/*.py", ["a.py"]),
        ("**/*.py", ["a.py", "src/b.py"]),
        (".*", [".env"]),
        ("[ab].p?", ["a.py", "src/b.py"]),
        ("src", []),
    ],
)
def test_globs_mean_what_they_do_in_deepagents(backend, pattern, expected):
    backend.upload_files([(f"/tmp/g/{name}", b"x") for name in ("a.py", "src/b.py", ".hidden/c.py", ".env")])
    found = sorted(match["path"] for match in backend.glob(pattern, "/tmp/g").matches)
    assert found == [f"/tmp/g/{name}" for name in expected]


def test_the_whole_sandbox_can_be_searched(backend):
    backend.write("/tmp/deep/rare.name", "a rare text\n")
    assert [match["path"] for match in backend.glob("rare.name", "/").matches] == ["/tmp/deep/rare.name"]
    found = backend.grep("a rare text", "/", "*.name")
    assert found.matches == [{"path": "/tmp/deep/rare.name", "line": 1, "text": "a rare text"}]


def test_grep_of_one_file_stops_at_the_count(backend):
    backend.write("/tmp/many.txt", "x\n" * 5)
    found = backend.grep("x", "/tmp/many.txt", max_count=2)
    assert found.truncated and [(m["path"], m["line"]) for m in found.matches] == [
        ("/tmp/many.txt", 1),
        ("/tmp/many.txt", 2),
    ]
    assert backend.delete("/tmp/many.txt").error is None
    assert "not found" in backend.grep("x", "/tmp/many.txt").error


def test_a_handle_stays_open_and_its_end_is_no_tool_error():
    with connect_blocking() as client, client.create_sandbox() as sandbox:
        with CodeworkSandbox(sandbox) as backend:
            backend.execute("echo hi >a")
        assert sandbox.read("a") == "hi\n"
        sandbox.close()
        with pytest.raises(SandboxNotFound):
            backend.read("a")
