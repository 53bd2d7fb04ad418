import pytest

from tests.rigs.repositories import make_repository


@pytest.fixture
def repository(tmp_path):
    return make_repository(tmp_path.resolve() / "my répo")


@pytest.fixture
def write(repository):
    """Writes the repository's project.toml."""

    def write_file(text, encoding="utf-8"):
        (repository / ".codework").mkdir(exist_ok=True)
        (repository / ".codework/project.toml").write_bytes(text.encode(encoding))

    return write_file
