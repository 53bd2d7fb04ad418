import pytest

from codework_protocol.errors import Forbidden
from codework_server.config import Policy
from codework_server.mirrors.urls import allowed_url, submodule_url
from tests.rigs.repositories import commit, git, make_repository

LOCAL = ("-c", "protocol.file.allow=always")


@pytest.fixture
def nested(repository, tmp_path):
    """Gives the repository `a lib`, which has `inner`, and `other`."""
    for name in ("lib", "inner", "other"):
        make_repository(tmp_path / name, {"name": name})
    for parent, name, path in [
        ("lib", "inner", "inner"),
        ("repository", "lib", "a lib"),
        ("repository", "other", "other"),
    ]:
        git(tmp_path / parent, *LOCAL, "submodule", "add", "-q", f"../{name}", path)
        git(tmp_path / parent, "commit", "-qm", f"Add {name}")
    git(repository, *LOCAL, "submodule", "update", "-q", "--init", "--recursive")


async def test_those_that_are_checked_out_are_sent(alice, repository, nested):
    git(repository, "submodule", "deinit", "-q", "other")
    async with await alice.create_sandbox(sandbox="local", branch="x") as sandbox:
        assert (await sandbox.exec("cat a*/name a*/inner/name; git status -s")).stdout == "libinner"
        assert "are empty: other." in str(sandbox.info.notices)
    assert sandbox.closed.preserved_worktree_path is None

    commit(repository / "a lib", {"name": "never pushed"})
    git(repository, "commit", "-qam", "Move lib")
    async with await alice.create_sandbox(sandbox="local", branch="y") as sandbox:
        assert await sandbox.read("a lib/name") == "never pushed"
        await sandbox.exec("git -C a* commit --allow-empty -m Inside && git commit -am Moved")
    assert git(f"{sandbox.closed.preserved_worktree_path}/a lib", "log", "-1", "--format=%s") == "Inside"


async def test_a_urls_are_fetched_if_granted(people, repository, nested, tmp_path):
    urls = [(tmp_path / name).as_uri() for name in ("repository", "lib", "inner")]
    bob = await people("bob", policy={"drivers": ["local"], "repositories": urls})
    sandbox = await bob.create_sandbox(sandbox="local", repository=urls[0], branch="x")
    assert (await sandbox.exec("cat */name a*/inner/name")).stdout == "libinner"
    assert "are empty: other." in str(sandbox.info.notices)


@pytest.mark.parametrize(
    ("top", "urls", "found"),
    [
        ("git@git.invalid:acme/shop.git", ["../lib.git"], "git@git.invalid:acme/lib.git"),
        ("http://git.invalid/acme/shop", ["https://b.invalid/x/y", "../../z"], "https://b.invalid/z"),
        ("https://git.invalid/acme/shop", ["/srv/private"], None),
        ("https://git.invalid/acme/shop", ["http://b.invalid/x"], None),
    ],
)
def test_where_a_submodules_url_leads(top, urls, found):
    top = allowed_url(top, Policy())
    if found:
        assert submodule_url(top, urls, Policy()).text == found
    else:
        with pytest.raises(Forbidden):
            submodule_url(top, urls, Policy())
