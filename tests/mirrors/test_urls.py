import asyncio

import pytest

from codework_client import errors
from codework_protocol.users import UserPolicy
from codework_server.config import Policy
from codework_server.mirrors.urls import allowed_url
from codework_server.principal import Account, Principal, acting_as
from tests.backlogs.tasks import AGENT, task, writing
from tests.rigs.repositories import commit, git

from .conftest import COMMITTING

GRANTS = ["https://git.example/acme/*", "git@git.example:acme/shop.git", "https://*.example/a", "/srv/open"]


def judge(url, grants=GRANTS, **policy):
    with acting_as(Principal(Account("alice", policy=UserPolicy(repositories=grants)))):
        return allowed_url(url, Policy(**policy))


@pytest.mark.parametrize(
    "url",
    ["https://GIT.example/acme/a.git/", "git@git.example:acme/shop", "file:///srv/open/a", "/srv/open/a"],
)
def test_granted(url):
    assert judge(url).name in ("a", "shop")


@pytest.mark.parametrize(
    "url",
    [
        *("https://git.example/other/a", "http://git.example/acme/a", "https://git.example:8443/acme/a"),
        *("https://git.example/acme/../other/a", "https://git.example/acme/%2e%2e/a", "https://b.example/a"),
        *("https://git.example.evil.example/acme/a", "root@git.example:acme/shop", "/srv/closed"),
        "file:///srv/open/%2e%2e/closed",
    ],
)
def test_not_granted(url):
    with pytest.raises(errors.Forbidden):
        judge(url)


@pytest.mark.parametrize(
    "url",
    [
        *("ext::sh -c true", "fd::0", "-uprogram", "ssh://-oProxyCommand=true/a", "host:-a", "ftp://host/a"),
        *("relative/path", "https://me:hunter2@git.example/acme/a", "https://hunter2@git.example/acme/a", ""),
    ],
)
def test_unsafe_even_for_the_admin(url):
    with pytest.raises(errors.InvalidParams) as refusal:
        allowed_url(url, Policy())
    assert "hunter2" not in refusal.value.message


def test_a_lone_star_is_only_for_encrypted_transports_and_the_policy_binds():
    assert judge("ssh://git@any.example/a", ["*"])
    for url in ("http://any.example/a", "git://any.example/a", "file:///srv/a"):
        with pytest.raises(errors.Forbidden):
            judge(url, ["*"])
    with pytest.raises(errors.Forbidden, match="repository_urls"):
        judge("https://git.example/acme/a", repository_urls=[])


@pytest.fixture
def origin(repository, tmp_path):
    git(tmp_path, "clone", "-q", "--bare", repository, "origin.git")
    git(repository, "remote", "add", "origin", tmp_path / "origin.git")
    return tmp_path / "origin.git"


async def test_it_fetches_before_each_create_and_pushes_on_request(people, repository, origin):
    url = origin.as_uri()
    alice, bob = [await people(name, policy={"drivers": ["local"], "repositories": [url]}) for name in "ab"]

    def create(client, branch):
        return client.create_sandbox(sandbox="local", repository=url, branch=branch)

    first, on_main, bobs = await asyncio.gather(create(alice, "x"), create(alice, "main"), create(bob, "x"))
    done = await first.run("one", agent=COMMITTING)
    assert (await bobs.exec("git cat-file -e " + done.commits[0].sha)).exit_code
    await on_main.close()
    newer = commit(repository, {"new": "text"})
    git(repository, "push", "-q", "origin", "main")
    assert (await (await create(alice, "y")).exec("git rev-parse HEAD")).stdout.strip() == newer
    commit(repository, {"newest": "text"})
    git(repository, "push", "-q", "origin", "main")
    assert (await first.update()).status == "updated" and await first.read("newest") == "text"

    with pytest.raises(errors.Forbidden, match="pushTo"):
        await first.push()
    await people.admin.user_set(user=alice.user, policy={"pushTo": ["origin"]})
    assert (await first.push()).commit == git(origin, "rev-parse", "x")
    assert (await first.merge()).into == "main"
    with pytest.raises(errors.Forbidden, match="mergeInto"):
        await alice.sandbox_push(branch="main", cwd=first.info.repository)
    commit(repository, {"meanwhile": "text"})
    git(repository, "push", "-q", "origin", "main")
    assert "lacks the newest commits of origin/main" in str((await create(alice, "z")).info.notices)
    await people.admin.user_set(user=alice.user, policy={"repositories": []})
    for call in (first.push(), create(alice, "w")):
        with pytest.raises(errors.Forbidden, match="repositories"):
            await call


async def test_a_rewritten_source_a_new_default_branch_and_one_that_is_gone(client, repository, origin):
    async def head(branch, **more):
        async with await client.create_sandbox(
            sandbox="local", repository=str(origin), branch=branch, **more
        ) as box:
            return (await box.exec("git rev-parse HEAD")).stdout.strip()

    await head("a")
    git(repository, "commit", "-q", "--amend", "-m", "Rewritten")
    git(repository, "push", "-qf", "origin", "main", "main:topic")
    assert await head("b") == await head("c", base_branch="topic") == git(repository, "rev-parse", "HEAD")
    newer = commit(repository, {"new": ""})
    git(repository, "push", "-q", "origin", "main")
    git(origin, "branch", "-m", "main", "trunk")
    assert await head("d") == newer
    origin.rename(origin.with_name("moved"))
    with pytest.raises(errors.GitFailed, match="could not be fetched"):
        await head("e")
    with pytest.raises(errors.GitFailed, match="could not be cloned"):
        await client.sandbox_create(driver="local", repository=f"{origin}-absent", branch="a")
    assert "absent" not in str(await client.mirror_list())


async def test_a_backlog_pushes_its_branches(client, origin):
    sandbox = client.create_params("local", repository=origin.as_uri())
    backlog = await client.start_backlog(
        [task("a", writing("a", "b"))], sandbox=sandbox, agent=AGENT, finish="push"
    )
    (done,) = (await backlog.wait()).tasks
    assert git(origin, "show", f"{done.branch}:a") == "b"


def test_the_command_line_takes_a_url_as_the_repo(daemon, origin):
    script = "cat README.md; git commit -q --allow-empty -m More"
    assert daemon.cli("exec", "-d", "local", "-b", "x", "--repo", origin.as_uri(), script).stdout == "hello\n"
    assert daemon.cli("push", "x", "--repo", origin.as_uri()).returncode == 0
    assert git(origin, "log", "-1", "--format=%s", "x") == "More"
