"""What every driver's sandboxes must do.

A test class inherits `SandboxContract` and provides the fixtures `client` and `sandbox`, a handle on a
new sandbox. The tests work in folders of their own, so it need not be empty.
"""

import asyncio
import base64
import os
import subprocess

import pytest

from codework_client import errors

from .finding import SearchContract, WatchContract
from .helpers import EVERY_BYTE, archive, host_tree, output, started
from .processes import ProcessClosingContract, ProcessContract
from .transfers import TransferringContract


class ExecContract:
    async def test_streams_and_status(self, sandbox):
        result = await sandbox.exec("echo out; echo err >&2; exit 7")
        assert (result.exit_code, result.stdout, result.stderr) == (7, "out\n", "err\n")
        assert not (result.timed_out or result.truncated or result.cancelled or result.notices)

    async def test_it_is_bash(self, sandbox):
        assert await output(sandbox, "a=(x y); [[ ${a[1]} == y ]] && printf %s {1..3}") == "123"

    async def test_a_missing_program_and_a_syntax_error_are_results(self, sandbox):
        missing, broken = await sandbox.exec("no-such-program"), await sandbox.exec("if then")
        assert missing.exit_code == 127 and "command not found" in missing.stderr
        assert broken.exit_code == 2 and "syntax error" in broken.stderr

    async def test_stdin_is_closed_unless_given(self, sandbox):
        assert await output(sandbox, "cat; echo end") == "end\n"
        assert await output(sandbox, "cat", stdin="é\nno newline") == "é\nno newline"
        assert await output(sandbox, "echo unread", stdin="x" * 500_000) == "unread\n"

    async def test_bytes_pass_intact(self, sandbox):
        data = base64.b64encode(EVERY_BYTE * 300).decode()
        assert await output(sandbox, "cat", stdin=data, encoding="base64") == data

    async def test_output_that_is_not_text_draws_a_notice(self, sandbox):
        result = await sandbox.exec(r"printf 'a\xffb'")
        assert result.stdout == "a\ufffdb" and "base64" in result.notices[0]

    async def test_env_and_cwd_are_text_and_last_one_exec(self, sandbox):
        odd = "a 'b' \"c\" $(touch pwned) `x` \\\n*"
        await sandbox.write("odd $dir/f", "")
        assert await output(sandbox, 'printf %s "$V"; ls', env={"V": odd}, cwd="odd $dir") == odd + "f\n"
        assert await output(sandbox, 'echo "[$V]"; pwd') == f"[]\n{sandbox.info.workdir}\n"

    async def test_a_missing_cwd_runs_nothing(self, sandbox):
        result = await sandbox.exec("echo ran", cwd="nowhere")
        assert result.exit_code != 0 and result.stdout == "" and "nowhere" in result.stderr

    async def test_a_long_command(self, sandbox):
        assert await output(sandbox, f"x={'y' * 300_000}; echo ${{#x}}") == "300000\n"

    async def test_each_exec_starts_fresh(self, sandbox):
        await output(sandbox, "mkdir fresh; cd fresh; export A=1; f() { :; }")
        assert await output(sandbox, "echo $A; type f 2>/dev/null; pwd") == f"\n{sandbox.info.workdir}\n"

    async def test_a_timeout_returns_the_output_so_far(self, sandbox):
        result = await sandbox.exec("echo so far; sleep 100; echo never", timeout_ms=1500)
        assert (result.exit_code, result.timed_out, result.stdout) == (124, True, "so far\n")
        assert await output(sandbox, "echo alive") == "alive\n"

    async def test_cancel_returns_the_output_so_far(self, sandbox):
        running = await started(sandbox, "echo so far; sleep 100", exec_id="slow")
        assert await sandbox.cancel("slow")
        result = await running
        assert (result.exit_code, result.cancelled, result.stdout) == (130, True, "so far\n")
        assert not await sandbox.cancel("slow")

    async def test_a_background_job_does_not_hold_the_call(self, sandbox):
        result = await sandbox.exec("sleep 100 & echo started", timeout_ms=60_000)
        assert (result.exit_code, result.stdout, result.timed_out) == (0, "started\n", False)

    async def test_output_past_the_limit_is_cut_and_says_so(self, sandbox):
        result = await sandbox.exec("yes | head -c 17000000; echo done >&2")
        assert (result.exit_code, result.truncated, result.stderr) == (0, True, "done\n")
        assert len(result.stdout) == 16 * 1024 * 1024

    async def test_execs_run_side_by_side(self, sandbox):
        waiting = await started(sandbox, "echo waiting; until [ -e go ]; do sleep 0.05; done; echo gone")
        results = await asyncio.gather(*(output(sandbox, f"echo {n}") for n in range(8)))
        assert results == [f"{n}\n" for n in range(8)]
        await output(sandbox, "touch go")
        assert (await waiting).stdout == "waiting\ngone\n"


class SessionContract:
    async def test_sessions_keep_their_own_state_over_one_tree(self, sandbox):
        one, two = await sandbox.session(), await sandbox.session()
        await output(one, 'mkdir s; cd s; v="a b"; export E=1; l=(x y); f() { echo "f$1"; }; echo shared > t')
        assert (
            await output(one, 'echo "$v ${l[1]} ${PWD##*/}"; f 2; bash -c "echo \\$E"') == "a b y s\nf2\n1\n"
        )
        assert await output(two, 'echo "[$v$E]"; cat s/t') == "[]\nshared\n"

    async def test_a_session_survives_exit_and_a_timeout(self, sandbox):
        session = await sandbox.session()
        await output(session, "kept=yes")
        assert (await session.exec("exit 3")).exit_code == 3
        assert (await session.exec("sleep 100", timeout_ms=300)).timed_out
        assert await output(session, "echo $kept") == "yes\n"

    async def test_env_of_one_exec_does_not_stay_in_the_session(self, sandbox):
        session = await sandbox.session()
        assert await output(session, "echo $ONCE", env={"ONCE": "1"}) == "1\n"
        assert await output(session, 'echo "[$ONCE]"') == "[]\n"

    async def test_a_session_runs_one_command_at_a_time(self, sandbox):
        session = await sandbox.session()
        await asyncio.gather(*(output(session, "n=$((n + 1))") for _ in range(6)))
        assert await output(session, "echo $n") == "6\n"

    async def test_a_closed_session_is_gone(self, sandbox):
        async with await sandbox.session() as session:
            await output(session, "true")
        with pytest.raises(errors.SessionNotFound):
            await session.exec("true")


class FilesContract:
    async def test_files_and_commands_share_the_tree(self, sandbox):
        await sandbox.write("deep/er/é file", "from write\n")
        assert await output(sandbox, "cat 'deep/er/é file'; echo from shell > deep/b") == "from write\n"
        assert await sandbox.read("deep/b") == "from shell\n"

    async def test_binary_content_and_ranges(self, client, sandbox):
        data = EVERY_BYTE * 200
        await sandbox.write("blob", data)
        assert await sandbox.read_bytes("blob") == data
        part = await client.fs_read(sandbox_id=sandbox.id, path="blob", offset=65_530, length=1000)
        assert (part.encoding, part.size) == ("base64", len(data))
        assert base64.b64decode(part.content) == data[65_530:66_530]
        with pytest.raises(errors.FileError, match="base64"):
            await sandbox.read("blob")

    async def test_write_keeps_or_sets_the_mode_and_appends(self, client, sandbox):
        await sandbox.write("run", "#!/bin/sh\necho one\n", mode=0o755)
        await sandbox.write("run", "#!/bin/sh\necho two\n")
        await client.fs_write(sandbox_id=sandbox.id, path="run", content="echo three\n", append=True)
        assert await output(sandbox, "./run") == "two\nthree\n"

    async def test_odd_names(self, sandbox):
        for number, name in enumerate(["-rf", "a\nb", "$(x) `y` '\"*", "caf\uefe9"]):
            await sandbox.write(f"odd{number}/{name}", "x")
            assert [entry.path for entry in await sandbox.entries(f"odd{number}")] == [name]
            assert await sandbox.read(f"odd{number}/{name}") == "x"

    async def test_stat_and_list(self, client, sandbox):
        await output(
            sandbox, "mkdir -p l/d; printf abc > l/d/f; chmod 640 l/d/f; ln -s d l/k; touch -d @1000 l/d/f"
        )
        found = await sandbox.entries("l", recursive=True)
        assert [(e.path, e.type, e.target) for e in found] == [
            ("d", "directory", None),
            ("d/f", "file", None),
            ("k", "symlink", "d"),
        ]
        assert (found[1].size, found[1].mode, found[1].mtime) == (3, 0o640, 1000)
        assert (await client.fs_stat(sandbox_id=sandbox.id, path="l/k")).type == "symlink"
        assert (await client.fs_stat(sandbox_id=sandbox.id, path="l/k", follow=True)).type == "directory"
        first = await client.fs_list(sandbox_id=sandbox.id, path="l", limit=1)
        second = await client.fs_list(sandbox_id=sandbox.id, path="l", cursor=first.next_cursor)
        assert ([e.path for e in first.entries + second.entries], second.next_cursor) == (["d", "k"], None)

    async def test_failures_name_their_cause(self, client, sandbox):
        await output(sandbox, "mkdir -p e/full; touch e/full/f; ln -s loop e/loop")
        with pytest.raises(errors.FileNotFound, match="e/none"):
            await sandbox.read("e/none")
        for errno, call in [
            ("EISDIR", sandbox.read("e")),
            ("EISDIR", sandbox.write("e", "")),
            ("ENOTDIR", sandbox.write("e/full/f/g", "")),
            ("ENOTDIR", sandbox.entries("e/full/f")),
            ("ELOOP", sandbox.read("e/loop")),
            ("ENOTEMPTY", client.fs_remove(sandbox_id=sandbox.id, path="e/full")),
            ("EEXIST", client.fs_move(sandbox_id=sandbox.id, path="e/loop", to="e/full/f")),
        ]:
            with pytest.raises(errors.FileError) as raised:
                await call
            assert raised.value.details["errno"] == errno

    async def test_mkdir_move_and_remove(self, client, sandbox):
        where = {"sandbox_id": sandbox.id}
        for _ in range(2):
            await client.fs_mkdir(**where, path="m/a/b")
        await output(
            sandbox, "echo 1 > m/a/b/f; echo 2 > m/g; mkdir m/safe; touch m/safe/s; ln -s ../safe m/a/k"
        )
        await client.fs_move(**where, path="m/a", to="m/new/a")
        await client.fs_move(**where, path="m/g", to="m/new/a/b/f", overwrite=True)
        assert await sandbox.read("m/new/a/b/f") == "2\n"
        await client.fs_remove(**where, path="m/new", recursive=True)
        assert [entry.path for entry in await sandbox.entries("m", recursive=True)] == ["safe", "safe/s"]

    async def test_an_edit_is_exact_and_unique_or_changes_nothing(self, sandbox):
        await sandbox.write("edited", b"one two two\r\n\xff", mode=0o755)
        for old in ("two", "three"):
            with pytest.raises(errors.EditFailed):
                await sandbox.edit("edited", old, "x")
        assert await sandbox.edit("edited", "one", "$1") == 1
        assert await sandbox.edit("edited", "two", "2", replace_all=True) == 2
        assert await sandbox.read_bytes("edited") == b"$1 2 2\r\n\xff"
        assert await output(sandbox, "stat -c %a edited") == "755\n"

    async def test_a_folder_goes_in_and_comes_out_the_same(self, sandbox, tmp_path):
        source = tmp_path / "in"
        (source / "sub" / "empty").mkdir(parents=True)
        (source / "sub" / "blob").write_bytes(EVERY_BYTE * 100)
        (source / os.fsdecode(b"latin\xe9 name")).write_text("text")
        (source / "tool").write_text("#!/bin/sh\n")
        (source / "tool").chmod(0o750)
        os.utime(source / "tool", (1000, 1000))
        (source / "link").symlink_to("sub/blob")
        (source / "dangling").symlink_to("/nowhere")
        await sandbox.copy_in(source, "copied")
        await sandbox.copy_out("copied", tmp_path / "out")
        assert host_tree(tmp_path / "out") == host_tree(source)
        assert (tmp_path / "out" / "sub" / "empty").is_dir()
        tool = (tmp_path / "out" / "tool").stat()
        assert (tool.st_mode & 0o777, tool.st_mtime) == (0o750, 1000)

    @pytest.mark.parametrize(
        "members",
        [[("../out", b"x")], [("/abs", b"x")], [("up", ".."), ("up/out", b"x")]],
        ids=["dots", "absolute", "through a link"],
    )
    async def test_an_archive_that_reaches_outside_is_refused_whole(self, client, sandbox, members):
        with pytest.raises(errors.InvalidParams, match="refused"):
            await client.fs_import(
                sandbox_id=sandbox.id, path="jail/in", archive=archive(("ok", b""), *members)
            )
        assert await output(sandbox, "[ -e jail ] || echo nothing") == "nothing\n"

    async def test_an_archive_does_not_write_through_a_link_that_is_there(self, client, sandbox):
        await output(
            sandbox, "mkdir -p j/in j/out; echo old > j/out/f; ln -s ../out j/in/d; ln -s ../out/f j/in/f"
        )
        await client.fs_import(sandbox_id=sandbox.id, path="j/in", archive=archive(("f", b"new")))
        try:
            await client.fs_import(sandbox_id=sandbox.id, path="j/in", archive=archive(("d/f", b"new")))
        except errors.FileError:
            pass
        assert await output(sandbox, "cat j/out/f j/in/f") == "old\nnew"


class SnapshotContract:
    async def test_a_file_is_read_as_it_was_at_a_snapshot(self, client, sandbox):
        await sandbox.write("then/a\nb", EVERY_BYTE * 200)
        await output(sandbox, "ln -s then way; printf 'a\\r\\n' >then/crlf")
        await sandbox.write("then/.gitattributes", "crlf text\n")
        snapshot = await sandbox.snapshot()
        await output(sandbox, "rm -r then way; echo >later")
        assert await sandbox.read_bytes("way/a\nb", snapshot_id=snapshot) == EVERY_BYTE * 200
        at = {"sandbox_id": sandbox.id, "snapshot_id": snapshot}
        part = await client.fs_read(path=f"{sandbox.info.workdir}/then/crlf", offset=1, length=1, **at)
        assert (part.content, part.size) == ("\r", 3)
        with pytest.raises(errors.FileNotFound):
            await client.fs_read(path="later", **at)
        with pytest.raises(errors.SnapshotNotFound):
            await sandbox.read("later", snapshot_id="never")

    SETUP = r"""
        mkdir -p p/sub; cd p; seq 30 > text; printf 'a\0b' > blob; echo x > gone
        echo y > tool; echo z > retyped
        printf 'no newline' > tail; printf 'caf\xe9\n' > latin; ln -s text link
        echo in > sub/f; printf 'a\r\n' > crlf
    """
    CHANGE = r"""
        cd p; sed -i '3d;25s/$/!/' text; printf 'c\0d' > blob; rm gone link retyped
        chmod +x tool; ln -s tail retyped
        printf ' still' >> tail; printf 'th\xe9\n' >> latin; ln -s blob link; : > empty
        rm -r sub; echo file > sub
        echo new > 'with space'; echo new > 'é"q'; printf 'b\r\n' >> crlf
    """

    async def test_restore_and_its_undoing(self, sandbox, tmp_path):
        trees = []
        for number, script in enumerate([self.SETUP, self.CHANGE]):
            await output(sandbox, script)
            await sandbox.copy_out("p", tmp_path / str(number))
            trees.append(host_tree(tmp_path / str(number)))
            if not number:
                target = await sandbox.snapshot()
        for number, tree in enumerate(trees):
            target = await sandbox.restore(target)
            await sandbox.copy_out("p", tmp_path / f"back{number}")
            assert host_tree(tmp_path / f"back{number}") == tree

    @pytest.mark.parametrize("folder", [None, "p"])
    async def test_git_applies_the_diff(self, sandbox, tmp_path, folder):
        await output(sandbox, self.SETUP)
        await sandbox.copy_out("p", tmp_path / "old" / "p")
        before = await sandbox.snapshot()
        assert (await sandbox.diff(before)).files == []
        await output(sandbox, self.CHANGE)
        await sandbox.copy_out("p", tmp_path / "new" / "p")
        diff = await sandbox.diff(before, path=folder)
        env = {"PATH": os.defpath, "HOME": str(tmp_path)}
        subprocess.run(
            ["git", "apply"],
            input=diff.patch.encode(),
            cwd=tmp_path / "old" / (folder or ""),
            env=env,
            check=True,
        )
        assert host_tree(tmp_path / "old") == host_tree(tmp_path / "new")
        statuses = {file.path.removeprefix("p/"): file.status for file in diff.files}
        assert (statuses["gone"], statuses["empty"], statuses["tool"]) == ("deleted", "added", "modified")

    async def test_snapshots_are_named_listed_and_deleted(self, client, sandbox):
        await sandbox.snapshot("first", label="why")
        await sandbox.write("between", "x")
        second = await sandbox.snapshot()
        with pytest.raises(errors.SnapshotExists):
            await sandbox.snapshot("first")
        assert [(s.snapshot_id, s.label) for s in await sandbox.snapshots()] == [
            ("first", "why"),
            (second, None),
        ]
        assert [file.path for file in (await sandbox.diff("first", to=second)).files] == ["between"]
        await client.snapshot_delete(sandbox_id=sandbox.id, snapshot_id="first")
        with pytest.raises(errors.SnapshotNotFound):
            await sandbox.restore("first")

    @pytest.mark.parametrize("onto", [None, "memory"])
    async def test_a_fork_has_the_files_and_goes_its_own_way(self, sandbox, onto):
        await sandbox.write("forked/f", "at snapshot", mode=0o755)
        snapshot = await sandbox.snapshot()
        await sandbox.write("forked/f", "now")
        async with (
            await sandbox.fork(snapshot, sandbox=onto) as old,
            await sandbox.fork(sandbox=onto) as new,
        ):
            assert await output(old, "[ -x forked/f ] && cat forked/f") == "at snapshot"
            assert await output(new, "cat forked/f; echo changed > forked/f") == "now"
            assert [file.path for file in (await new.diff()).files] == ["forked/f"]
        assert await sandbox.read("forked/f") == "now"


class ClosingContract(ProcessClosingContract):
    async def test_close_ends_a_running_command_and_can_be_repeated(self, client, sandbox):
        running = await started(sandbox, "echo up; sleep 100")
        await asyncio.gather(sandbox.close(), client.sandbox_close(sandbox_id=sandbox.id))
        assert (await running).cancelled
        await client.sandbox_close(sandbox_id=sandbox.id)
        with pytest.raises(errors.SandboxNotFound):
            await sandbox.exec("true")


class SandboxContract(
    ExecContract,
    SessionContract,
    FilesContract,
    SearchContract,
    WatchContract,
    TransferringContract,
    ProcessContract,
    SnapshotContract,
    ClosingContract,
):
    pass
