import pytest

from codework_server.sandboxes.real.setups.leaks import needles


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".env", "\ufeffTOKEN=copied-secret\r\n".encode()),
        (".env", "# Clé\nTOKEN=copied-secret\n".encode("latin-1")),
        ("prod.env", "TOKEN=copied-secret\r\n".encode("utf-16")),
        (".npmrc", b"//registry.example.com/:_authToken=copied-secret\n"),
        ("config/app/.env.local", b"not an assignment\nexport TOKEN='copied-secret'\n"),
    ],
)
def test_a_copied_secret_is_looked_for_however_it_was_saved(tmp_path, name, content):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_bytes(content)
    assert b"copied-secret" in needles({}, [tmp_path / name.partition("/")[0]])
