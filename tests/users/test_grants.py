"""A user has nothing of the host that the admin has not granted."""

import pytest

from codework_client import errors
from tests.agents.model import KEY, Reply
from tests.rigs.repositories import git

from .conftest import command

DOCKER = {"driver": "docker"}
HOST_HOOK = {"host": {"onWorktreeReady": [{"command": "true"}]}}


@pytest.mark.parametrize(
    ("create", "grant"),
    [
        ({"driver": "local"}, "drivers"),
        ({**DOCKER, "cwd": "/srv/granted/../other"}, "repositories"),
        ({**DOCKER, "cwd": "/srv/granted-not"}, "repositories"),
        ({**DOCKER, "hooks": HOST_HOOK}, "params"),
        ({**DOCKER, "options": {"image": "theirs/image"}}, "images"),
        ({**DOCKER, "options": {"network": "host"}}, "networks"),
        ({**DOCKER, "options": {"mounts": ["/srv/granted:/data"]}}, "mounts"),
        ({**DOCKER, "options": {"mounts": [{"hostPath": "~", "sandboxPath": "/data"}]}}, "mounts"),
        ({**DOCKER, "options": {"ports": [80]}}, "params"),
        ({**DOCKER, "options": {"user": 0}}, "params"),
        ({**DOCKER, "options": {"unheardOf": 1}}, "params"),
        ({"driver": "kubernetes", "options": {"podTemplate": {"spec": {"hostPID": True}}}}, "params"),
        ({**DOCKER, "egress": {"allow": ["db.invalid:5432"]}}, "hosts"),
        ({**DOCKER, "secrets": {"A": {"fromEnv": "DAEMONS_OWN", "hosts": ["a.invalid"]}}}, "modelKeys"),
    ],
)
async def test_a_create_is_judged_wherever_it_is_made(people, create, grant):
    policy = {
        "drivers": ["memory", "docker", "kubernetes"],
        "repositories": ["/srv/granted"],
        "images": ["ours/*"],
    }
    alice = await people("alice", policy=policy)
    calls = {
        "sandbox.create": create,
        "run.start": {"sandbox": create, "prompt": "x", "agent": command("true")},
    }
    if create.keys() <= {"driver", "options", "cwd", "hooks"}:
        calls["sandbox.fork"] = {**create, "sandboxId": (await alice.sandbox_create()).sandbox_id}
    for method, params in calls.items():
        with pytest.raises(errors.Forbidden) as refusal:
            await alice.call_untyped(method, params)
        assert refusal.value.details["grant"] == grant and f"policy.{grant}" in refusal.value.message


@pytest.mark.parametrize("entry", ["127.0.0.1:22", " 10.0.0.0/0", "[::1]:*", "10.0.0.6"])
async def test_no_pattern_grants_an_address(people, entry):
    alice = await people("alice", policy={"hosts": ["*", "10.0.0.*", "10.0.0.5"]})
    sandbox_id = (await alice.sandbox_create()).sandbox_id
    with pytest.raises(errors.Forbidden, match="The address"):
        await alice.egress_set(sandbox_id=sandbox_id, add=[entry])
    with pytest.raises(errors.Unsupported, match="not created with `egress`"):
        await alice.egress_set(sandbox_id=sandbox_id, add=["*", "a.invalid:22", "10.0.0.5"])


async def test_a_run_takes_nothing_of_the_host(people, model):
    alice = await people("alice")
    for grant, params in [
        ("params", {"promptFile": "/srv/prompt.md"}),
        ("params", {"prompt": "x", "agent": {"kind": "codex", "login": True}}),
        ("agents", {"prompt": "x", "agent": {"kind": "plugin"}}),
        ("modelKeys", {"prompt": "x"}),
        ("modelUrls", {"prompt": "x", "agent": {"env": {"OPENAI_API_KEY": "k"}, "baseUrl": model.url}}),
        (
            "modelUrls",
            {"prompt": "x", "agent": {"env": {"OPENAI_API_KEY": "k", "OPENAI_BASE_URL": model.url}}},
        ),
        ("tools", {"prompt": "x", "agent": {"env": {"OPENAI_API_KEY": "k"}, "tools": ["getcwd"]}}),
    ]:
        with pytest.raises(errors.Forbidden, match=f"policy.{grant}"):
            await alice.call_untyped("run.start", {"sandbox": {}, **params})
    assert model.requests == []


@pytest.mark.slow
async def test_keys_and_plugin_tools_by_grant(people, model):
    alice = await people("alice", policy={"modelKeys": ["ANTHROPIC_*"]})
    box = await alice.create_sandbox()
    model.script(Reply("Done."))
    assert (await box.run("Go", agent={"model": "anthropic/scripted"})).status == "succeeded"
    assert "getcwd" not in [
        *model.requests[0].tools,
        *(each.name for each in (await alice.tool_list()).tools),
    ]
    with pytest.raises(errors.Forbidden, match=r"policy\.tools"):
        await alice.tool_call(sandbox_id=box.id, name="getcwd")
    await people.admin.user_set(user=alice.user, policy={"tools": ["getcwd"]})
    assert not (await alice.tool_call(sandbox_id=box.id, name="getcwd")).is_error


async def test_the_default_holds_where_a_user_has_no_setting(people):
    alice, admin = await people("alice", quota={"runs": 1}), people.admin
    await admin.user_set(user="*", quota={"runs": 5, "calls": 9}, policy={"drivers": []})
    try:
        with pytest.raises(errors.Forbidden):
            await alice.sandbox_create()
        quota = (await alice.user_get()).quota
        assert (quota.runs, quota.calls) == (1, 9)
        assert (await admin.user_set(user=alice.user, reset=["quota.runs"])).quota.runs == 5
    finally:
        await admin.user_set(user="*", reset=["quota.runs", "quota.calls", "policy.drivers"])
    assert await alice.sandbox_create()


async def test_a_grant_of_a_folder_is_none_of_its_repository_or_of_where_links_lead(people, repository):
    (granted := repository / "part").mkdir()
    (granted / "link").symlink_to(repository)
    alice = await people("alice", policy={"drivers": ["local"], "repositories": [str(granted)]})
    for cwd in (granted, granted / "link"):
        with pytest.raises(errors.Forbidden, match=r"policy\.repositories"):
            await alice.sandbox_create(driver="local", branch="work", cwd=str(cwd))


async def test_commits_carry_each_users_name_and_no_variable_of_the_daemons(people, repository):
    (repository / ".codework").mkdir()
    (repository / ".codework/.env").write_text("DAEMONS_OWN=\nANTHROPIC_API_KEY=\n")
    policy = {"drivers": ["local"], "repositories": [str(repository)], "modelKeys": ["ANTHROPIC_API_KEY"]}
    alice, bob = await people("alice", policy=policy), await people("bob")
    await people.admin.user_set(user=alice.user, name="Alice Ä", email="alice@example.com")
    box = await alice.create_sandbox(sandbox="local", branch="work", cwd=repository)
    assert (await box.exec('echo "$DAEMONS_OWN/$ANTHROPIC_API_KEY"')).stdout == f"/{KEY}\n"
    await box.run("x", agent=command("git commit --allow-empty -m first"))
    await alice.sandbox_share(sandbox_id=box.id, user=bob.user)
    session = await bob.session_create(sandbox_id=box.id)
    await bob.sandbox_exec(session_id=session.session_id, command="git commit --allow-empty -m second")
    assert git(repository, "log", "-2", "--format=%an %ae %cn", "work").splitlines() == [
        f"{bob.user} {bob.user}@codework.invalid {bob.user}",
        "Alice Ä alice@example.com Alice Ä",
    ]


async def test_merging_and_pushing_are_granted_by_branch_and_by_remote(people, repository, tmp_path):
    git(tmp_path, "init", "--bare", "remote")
    git(repository, "remote", "add", "origin", str(tmp_path / "remote"))
    policy = {"drivers": ["local", "memory"], "repositories": [str(repository)]}
    alice, bob = await people("alice", policy=policy), await people("bob", policy=policy)
    box = await alice.create_sandbox(sandbox="local", branch="work", cwd=repository)
    await box.exec("touch f; git add f; git commit -m work")
    with pytest.raises(errors.Forbidden, match="worktree"):
        await bob.create_sandbox(sandbox="local", branch="other", cwd=box.worktree_path)
    await box.close()
    for call, grant in ((alice.sandbox_merge, "mergeInto"), (alice.sandbox_push, "pushTo")):
        with pytest.raises(errors.Forbidden, match=grant):
            await call(sandbox_id=box.id)
    await people.admin.user_set(user=alice.user, policy={"mergeInto": ["main"], "pushTo": ["origin"]})
    assert (await alice.sandbox_push(sandbox_id=box.id)).status == "pushed"
    assert (await alice.sandbox_merge(sandbox_id=box.id, strategy="squash")).status == "merged"
    assert git(repository, "log", "-1", "--format=%an %cn", "main").split() == [alice.user] * 2
    await (await bob.create_sandbox(sandbox_id=box.id)).close()
    with pytest.raises(errors.SandboxNotFound):
        await bob.branch_diff(sandbox_id=box.id)
