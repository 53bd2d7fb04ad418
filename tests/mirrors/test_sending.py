import base64
import io
import os
import tarfile
from pathlib import Path

import pytest

from codework_client import connect, errors
from codework_client.drivers import driver_for_a_branch
from codework_protocol.sandboxes import CreateSandbox
from codework_protocol.server import DriverInfo
from codework_protocol.users import UserPolicy
from codework_server.principal import Account, Principal
from codework_server.users.vetting import vet_create
from tests.backlogs.tasks import AGENT, task, writing
from tests.rigs.repositories import commit, git, lfs_content, track_with_lfs

from .conftest import COMMITTING


def work(client, prompt="one", branch="x", **more):
    return client.run(prompt, **{"sandbox": "local", "agent": COMMITTING, "branch": branch, **more})


def count_sent(client):
    """Returns a list that gets the size of each piece."""
    sizes, write = [], client.transfer_write

    def counting(**params):
        sizes.append(len(params["content"]))
        return write(**params)

    client.transfer_write = counting
    return sizes


async def test_only_what_is_new_goes_up_and_the_same_commits_come_back(alice, repository):
    commit(repository, {"large": os.urandom(200_000).hex()})
    git(repository, "tag", "-am", "One", "v1")
    sizes = count_sent(alice)
    first = await work(alice, check=True)
    assert git(repository, "rev-parse", "x") == first.commits[0].sha
    assert git(repository, "log", "-1", "--format=%an", "x") == alice.user
    assert git(first.repository, "describe", "x").startswith("v1-1-") and sum(sizes) > 200_000
    sizes.clear()
    await work(alice, check=True)
    assert sizes == []

    git(repository, "switch", "-q", "x")
    own = commit(repository, {"mine": "text"})
    last = await work(alice, "three", check=True)
    assert 0 < sum(sizes) < 2000
    assert git(repository, "rev-parse", "HEAD", "HEAD^").split() == [last.commits[0].sha, own]
    assert (repository / "said").read_text() == "oneonethree" and not git(repository, "status", "-s")


async def test_a_branch_that_was_rewritten_or_deleted_on_one_side_is_followed(alice, repository):
    await work(alice)
    amended = await work(alice, agent={"kind": "command", "command": "git commit -q --amend -m Again"})
    assert git(repository, "log", "--format=%s", "x").split() == ["Again", "Start"]
    assert git(repository, "rev-parse", "x") == git(amended.repository, "rev-parse", "x")
    git(repository, "branch", "-f", "x", "main")
    await work(alice, "two")
    assert git(repository, "show", "x:said") == "two"
    git(repository, "branch", "-D", "x")
    await work(alice, "three")
    assert git(repository, "show", "x:said") == "three"


async def test_work_on_both_sides_is_never_overwritten(people, alice, repository):
    run = await alice.start_run("one", sandbox="local", agent=COMMITTING, branch="x")
    theirs = (await alice.run_wait(run_id=run.id)).commits[0].sha
    git(repository, "switch", "-qc", "x")
    mine = commit(repository, {"mine": "text"})
    later = await people.connect(alice.token)
    fetched = await later.fetch(run.id)
    assert (fetched.status, git(repository, "rev-parse", "x")) == ("aside", mine)
    with pytest.raises(errors.GitFailed, match="git merge refs/codework/fetched/"):
        await work(later)
    git(repository, "merge", "-q", "--no-edit", fetched.message.split()[-1])
    last = await work(later, "two", check=True)
    assert {mine, theirs} < set(git(repository, "rev-list", "x").split())
    assert (await later.fetch("x")).status == (await later.fetch(last.sandbox_id)).status == "nothing"


async def test_an_edit_in_the_way_stays(alice, repository):
    git(repository, "switch", "-qc", "x")
    (repository / "said").write_text("not committed")
    result = await work(alice)
    assert (repository / "said").read_text() == "not committed" and "was not moved" in result.notices[-1]
    (repository / "said").unlink()
    assert (await alice.fetch(result.run_id)).status == "updated"


async def test_uncommitted_work_on_the_daemon_meets_the_callers_new_commits(alice, repository):
    await work(alice, agent={"kind": "command", "command": "echo left >left"})
    git(repository, "switch", "-q", "x")
    commit(repository, {"mine": "mine\n"})
    async with await alice.create_sandbox(sandbox="local", branch="x") as box:
        assert (await box.exec("cat left mine; git status -s")).stdout == "left\nmine\n?? left\n"


async def test_the_prompt_the_files_to_copy_and_the_variables_go_along(people, alice, repository, tmp_path):
    await people.admin.user_set(user=alice.user, policy={"modelKeys": ["LANG", "CODEWORK_HOME"]})
    (tmp_path / "task.md").write_bytes("{{WHAT}} !`cat .env node_modules/link`\r\n".encode("utf-16"))
    (repository / ".env").write_text("secret ")
    (repository / "node_modules").mkdir()
    (repository / "node_modules/a").write_text("installed")
    (repository / "node_modules/link").symlink_to("a")
    (repository / ".codework").mkdir()
    (repository / ".codework/.env").write_text("OWN=key\nCODEWORK_HOME=\n")
    options = {
        "prompt_file": tmp_path / "task.md",
        "prompt_args": {"WHAT": "Do"},
        "copy_to_worktree": [".env", str(repository / "node_modules"), "absent"],
        "agent": {"kind": "command", "command": 'cat; echo "$OWN,$CODEWORK_HOME"'},
    }
    result = await work(alice, None, **options)
    assert result.stdout == "Do secret installed\nkey,\n"
    assert "'absent'" in str(result.notices) and "not set: CODEWORK_HOME" in str(result.notices)
    sizes = count_sent(alice)
    await work(alice, None, **options)
    assert sizes == []
    (repository / ".env").write_text("public ")
    assert (await work(alice, None, **options)).stdout.startswith("Do public")
    (repository / "out").symlink_to(tmp_path / "task.md")
    with pytest.raises(errors.InvalidParams, match="outside the repository"):
        await work(alice, copy_to_worktree=["out"])


async def test_merges_and_updates_use_the_callers_target(alice, repository):
    merged = await work(alice, branch=None, branch_strategy="merge-to-head", check=True)
    assert git(repository, "rev-parse", "main") == merged.commits[0].sha and (repository / "said").exists()
    async with await alice.create_sandbox(sandbox="local", branch="y") as box:
        await box.exec("touch y; git add y; git commit -qm Y")
        commit(repository, {"one": "1"})
        await box.update()
        assert await box.read("one") == "1"
        commit(repository, {"two": "2"})
        assert (await box.merge()).commit == git(repository, "rev-parse", "main")
    assert {"one", "two", "y"} < set(os.listdir(repository))


async def test_a_backlog_brings_back_its_target_and_what_did_not_land(alice, repository):
    tasks = [task("good", writing("good", "a")), task("bad", writing("bad", "b") + " && false")]
    info = await (await alice.start_backlog(tasks, sandbox="local", agent=AGENT, parallel=2)).wait()
    assert (repository / "good").exists() and git(repository, "show", f"{info.tasks[1].branch}:bad") == "b"


@pytest.mark.parametrize("shape", ["shallow", "detached", "sha256", "old"])
async def test_checkouts_as_they_really_are(alice, repository, tmp_path, monkeypatch, shape):
    commit(repository, {"second": ""})
    clone, base = tmp_path / "a clone", None
    if shape == "sha256":
        git(tmp_path, "init", "-q", "--object-format=sha256", clone)
        commit(clone, {"first": ""})
    else:
        git(tmp_path, "clone", "-q", *["--depth=1"] * (shape == "shallow"), repository.as_uri(), clone)
    if shape == "detached":
        git(clone, "switch", "-q", "--detach", "HEAD^")
        base = "origin/main"
    if shape == "old":
        tree, who = git(clone, "rev-parse", "HEAD^{tree}"), "A <a@example.com> 1 +051800"
        (tmp_path / "commit").write_text(f"tree {tree}\nauthor {who}\ncommitter {who}\n\nOld\n")
        git(clone, "reset", git(clone, "hash-object", "-wt", "commit", "--literally", tmp_path / "commit"))
    monkeypatch.chdir(clone)
    result = await work(alice, base_branch=base, check=True)
    wanted = [result.commits[0].sha, git(clone, "rev-parse", base or "HEAD")]
    assert git(clone, "rev-parse", "x", "x^").split() == wanted


async def test_lfs_content_goes_both_ways(alice, repository):
    track_with_lfs(repository, {"a.dat": "from the laptop"})
    script = (
        "git lfs install --local --skip-repo; git lfs checkout; rev a.dat >b.dat; git add .; git commit -m B"
    )
    await work(alice, agent={"kind": "command", "command": script}, check=True)
    assert lfs_content(repository, "x:b.dat").strip() == "potpal eht morf"


async def test_the_admins_commits_have_the_identity_of_the_checkout(client, repository, monkeypatch):
    monkeypatch.chdir(repository)
    client.is_local = False
    result = await work(client, check=True)
    assert (
        result.repository != str(repository)
        and git(repository, "log", "-1", "--format=%an", "x") == "Host User"
    )


async def test_a_mirror_is_its_users_alone(people, alice, repository):
    result, bob = await work(alice), await people("bob", policy={"drivers": ["local"]})
    head, mirror = git(repository, "rev-parse", "HEAD"), result.repository
    assert [each.cwd for each in (await alice.mirror_list()).mirrors] == [mirror]
    assert (await bob.mirror_list()).mirrors == []
    for call in (
        bob.sandbox_create(driver="local", branch="b", cwd=mirror),
        bob.branch_bundle(branch="x", cwd=mirror),
        bob.mirror_update(cwd=mirror, head=head),
        bob.mirror_delete(cwd=mirror),
        alice.sandbox_create(driver="local", branch="b", cwd=f"{mirror}/.git"),
        (await people("carol")).mirror_open(name="a", key="a"),
    ):
        with pytest.raises(errors.Forbidden):
            await call
    with pytest.raises(errors.FileNotFound):
        await bob.transfer_read(transfer_id=(await alice.branch_bundle(branch="x", cwd=mirror)).bundle)
    async with await alice.create_sandbox(sandbox="local", branch="x"):
        with pytest.raises(errors.SandboxBusy):
            await alice.mirror_delete(cwd=mirror)
    await alice.mirror_delete(cwd=mirror)
    assert (await alice.mirror_list()).mirrors == []
    assert (await work(alice, "two")).repository == mirror and git(repository, "show", "x:said") == "onetwo"
    await people.admin.user_delete(user=alice.user)
    assert not Path(mirror).parent.parent.exists()


async def test_mirrors_count_against_the_disk_quota(people, alice, repository):
    await people.admin.user_set(user=alice.user, quota={"diskBytes": 1_000_000})
    await work(alice, check=True)
    assert (await alice.user_get()).used.disk_bytes > 20_000
    commit(repository, {"large": os.urandom(1_000_000).hex()})
    with pytest.raises(errors.LimitExceeded, match="diskBytes"):
        await work(alice)


async def test_what_is_malformed_is_refused(alice, repository):
    mirror, head = (await work(alice)).repository, git(repository, "rev-parse", "HEAD")
    with tarfile.open(fileobj=(climbing := io.BytesIO()), mode="w") as archive:
        archive.addfile(tarfile.TarInfo("../out"))
    for content, params in [
        (b"text", {"bundle": "sent"}),
        (b"# v2 git bundle\n\nPACK", {"bundle": "sent"}),
        (b"text", {"files": "sent", "file_set": "set"}),
        (climbing.getvalue(), {"files": "sent", "file_set": "set"}),
        (b"", {"head": "1" * 40}),
        (b"", {"branches": {"-x": {"commit": head}}}),
    ]:
        await alice.transfer_write(transfer_id="sent", content=base64.b64encode(content).decode())
        with pytest.raises((errors.GitFailed, errors.InvalidParams)):
            await alice.mirror_update(**{"cwd": mirror, "head": head, **params})
    assert (await work(alice)).status == "succeeded"


async def test_the_command_line_with_a_project(daemon, alice, repository):
    project = 'version = 1\n[sandbox]\ndriver = "local"\n[run]\nprompt_file = ".codework/prompt.md"\n'
    commit(repository, {".codework/project.toml": project, ".codework/prompt.md": "On {{SOURCE_BRANCH}}"})

    def cli(*words):
        return daemon.cli(*words, cwd=repository, env={"CODEWORK_TOKEN": alice.token.token})

    words = ("run", "--branch", "x", "--command", COMMITTING["command"], "--detach")
    assert "codework trust" in cli(*words).stderr
    assert cli("trust").returncode == 0
    started = cli(*words)
    run_id = started.stdout.strip()
    assert f"codework fetch {run_id}" in started.stderr
    await alice.run_wait(run_id=run_id)
    assert "x here is now at" in cli("fetch", run_id).stdout
    assert cli("merge", "x").returncode == 0
    assert (repository / "said").read_text() == "On x"


async def test_a_branch_needs_no_driver_to_be_named(daemon, people, alice, repository):
    words = ("run", "--server", daemon.url, "--branch", "x", "--command", COMMITTING["command"], "one")
    done = daemon.cli(*words, cwd=repository, env={"CODEWORK_TOKEN": alice.token.token})
    assert "using the local driver" in done.stderr
    await alice.run("two", agent=COMMITTING, branch="x", check=True)
    assert git(repository, "show", "x:said") == "onetwo"
    with pytest.raises(errors.Forbidden, match="needs a real driver"):
        await (await people("bob")).create_sandbox(branch="x")


@pytest.mark.parametrize(
    ("up", "down", "with_image", "chosen"),
    [
        ("local docker jail", "", False, "jail"),
        ("local docker jail", "", True, "docker"),
        ("local kubernetes", "jail docker", False, "kubernetes"),
        ("local", "docker", False, "docker"),
    ],
)
def test_the_driver_that_a_branch_gets(up, down, with_image, chosen):
    drivers = [
        DriverInfo(
            name=name, available=name in up, capabilities=["branch", *["isolated"] * (name != "local")]
        )
        for name in f"{up} {down}".split()
    ]
    assert driver_for_a_branch(drivers, with_image) == chosen


def test_a_users_only_image_is_the_default_in_a_mirror():
    alice = Principal(Account("alice", policy=UserPolicy(drivers=["docker"], images=["shop-dev"])))
    create = CreateSandbox(driver="docker", repository="https://git.invalid/shop", branch="x")
    assert vet_create(create, alice).options == {"image": "shop-dev", "network": "none"}
    assert "image" not in vet_create(CreateSandbox(driver="docker"), alice).options


async def test_a_user_cannot_choose_an_image_by_the_name_of_a_folder(
    docker_engine, new_daemon, repository, monkeypatch
):
    daemon = new_daemon(env=docker_engine.env).start()
    monkeypatch.chdir(repository)
    async with daemon.connect() as admin:
        await admin.user_set(user="alice", policy={"drivers": ["docker"]})
        token = (await admin.token_create(user="alice")).token
    async with connect(daemon.url, token=token) as alice:
        with pytest.raises(errors.Forbidden, match="codework:repository"):
            await alice.create_sandbox(sandbox="docker", branch="x")


async def test_a_transfer_that_fails_leaves_nothing(people, alice, repository):
    cwd = (await alice.mirror_open(name="a", key="a")).cwd
    head = commit(repository, {"large": os.urandom(100_000).hex()})
    git(repository, "bundle", "create", "whole", "HEAD")
    cut = base64.b64encode((repository / "whole").read_bytes()[:-5000]).decode()
    await alice.transfer_write(transfer_id="cut", content=cut)
    with pytest.raises(errors.GitFailed, match="index-pack"):
        await alice.mirror_update(cwd=cwd, head=head, bundle="cut")
    assert not os.listdir(f"{cwd}/.git/objects/pack")

    await alice.transfer_write(transfer_id="half", content="aGk=")
    await people.admin.user_set(user=alice.user, quota={"diskBytes": 1})
    with pytest.raises(errors.LimitExceeded, match="diskBytes"):
        await alice.transfer_write(transfer_id="half", offset=2, content="aGk=")
    with pytest.raises(errors.FileNotFound):
        await alice.transfer_read(transfer_id="half")
