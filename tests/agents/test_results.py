"""What a run's result and a sandbox's diff say is what happened."""

from codework_client import command
from tests.rigs.repositories import git

from .steps import committing, until


async def test_a_run_with_no_commits_merges_nothing(client, repository):
    options = {"sandbox": "local", "cwd": repository, "branch_strategy": "merge-to-head"}
    result = await client.run("Go", agent=command("touch uncommitted"), **options)
    assert (result.status, result.merged_into) == ("succeeded", None)
    assert (
        "nothing was merged" in str(result.notices) and result.preserved_worktree_path in result.notices[-1]
    )


async def test_commits_of_the_base_branch_count_as_merged(client, repository):
    await client.run("Go", agent=command(committing("a")), sandbox="local", cwd=repository, branch="base")
    options = {"sandbox": "local", "cwd": repository, "branch_strategy": "merge-to-head"}
    result = await client.run("Go", agent=command("true"), base_branch="base", **options)
    assert result.merged_into == git(repository, "branch", "--show-current") and (repository / "a").exists()


async def test_retention_costs_neither_the_default_diff_nor_a_live_run_its_start(new_daemon, tmp_path):
    daemon = new_daemon(config="[retention]\nautomatic_snapshots = 1").start()
    async with (
        daemon.connect() as client,
        await client.create_sandbox(sandbox="local", cwd=tmp_path) as sandbox,
    ):
        await sandbox.run("Go", agent=command("touch a"))
        slow = await sandbox.start_run("Go", agent=command("echo up; until [ -e d ]; do sleep 0.05; done"))
        await until(slow, "text", "up")
        for name in "bcd":
            await sandbox.run("Go", agent=command(f"touch {name}"))
        assert (await slow.wait()).files_changed == 3
        assert [file.path for file in (await sandbox.diff()).files] == list("abcd")


async def test_a_restore_under_an_agent_is_announced_to_both(client, worktree):
    snapshot = await worktree.snapshot()
    run = await worktree.start_run("Go", agent=command("touch a; echo up; sleep 100"))
    await until(run, "text", "up")
    restored = await client.sandbox_restore(sandbox_id=worktree.id, snapshot_id=snapshot)
    assert run.id in restored.notices[0]
    await until(run, "notice", restored.replaced_snapshot_id)
    assert f"{snapshot} was restored" in (await run.cancel()).notices[0]
    assert not (await client.sandbox_restore(sandbox_id=worktree.id, snapshot_id=snapshot)).notices


async def test_a_patch_comes_in_pieces_that_apply(daemon, client, worktree, tmp_path):
    script = r"yes é€ | head -n 900000 >large; printf 'caf\351\n' >latin; echo 'diff --git a b' >plain"
    result = await worktree.run("Go", agent=command(script))
    whole = await client.run_diff(run_id=result.run_id)
    assert whole == await worktree.diff(result.snapshot_id) and "+diff --git a b" in whole.patch
    pieces = [await client.run_patch(run_id=result.run_id, length=1_000_003)]
    while offset := pieces[-1].next_offset:
        pieces.append(await client.run_patch(run_id=result.run_id, offset=offset, length=1_000_003))
    assert (len(pieces), pieces[0].files) == (7, whole.files)
    assert "".join(piece.text for piece in pieces) == whole.patch
    (into := tmp_path / "elsewhere").mkdir()
    assert daemon.cli("apply", "--run", result.run_id, cwd=into).returncode == 0
    assert (into / "large").read_bytes() == "é€\n".encode() * 900_000
    assert (into / "latin").read_bytes() == b"caf\xe9\n"
