import pytest

from tests.rigs.repositories import git, make_repository


@pytest.fixture
def repository(tmp_path):
    return make_repository(tmp_path.resolve() / "my répo")


@pytest.fixture
def branch(repository):
    """Commits files on a branch, which is made if it is new, and returns the commit."""

    def add(name, files, message=None):
        git(repository, "branch", name, check=False)
        git(repository, "switch", "-q", name)
        for path, text in files.items():
            (repository / path).write_text(text)
        git(repository, "add", "-f", *files)
        git(repository, "commit", "-qm", message or name)
        git(repository, "switch", "-q", "main")
        return git(repository, "rev-parse", name)

    return add


@pytest.fixture
def merge(client, repository):
    return lambda name="work", **params: client.sandbox_merge(branch=name, cwd=str(repository), **params)


@pytest.fixture
async def create(client, repository):
    made = []

    async def make(name="work", script=":"):
        made.append(await client.create_sandbox(sandbox="local", cwd=repository, branch=name))
        assert (await made[-1].exec(script)).exit_code == 0
        return made[-1]

    yield make
    for sandbox in made:
        await sandbox.close()
