import json


def test_from_a_first_token_to_a_deleted_user(new_daemon):
    server, laptop = new_daemon(), new_daemon()
    token = server.cli("token", "create", "alice", "--expires", "1d").stdout  # With no daemon running yet.
    server.start()
    changed = server.cli(
        "user", "set", "alice", "--quota", "sandboxes=1", "--grant", "images=ours/*", "--json"
    )
    assert json.loads(changed.stdout)["policy"]["images"] == ["ours/*"]

    assert "refused the token" in laptop.cli("login", server.url.replace("http", "ws"), input="wrong").stderr
    assert not (laptop.home / "logins.json").exists()
    assert "as alice" in laptop.cli("login", server.url, input=f"\ufeff{token.strip()}\r\n").stdout
    assert (laptop.home / "logins.json").stat().st_mode & 0o777 == 0o600
    assert laptop.cli("sandbox", "create", "--id", "hers").returncode == 0
    assert "quota `sandboxes`" in laptop.cli("exec", "true").stderr
    assert "1 of 1" in laptop.cli("user", "show").stdout
    assert "alice" in server.cli("audit", "--method", "sandbox.create").stdout

    assert "--yes" in server.cli("user", "delete", "alice").stderr
    assert "Sandboxes: 1" in server.cli("user", "delete", "alice", "--yes").stdout
    assert "refused the token" in laptop.cli("whoami").stderr
    assert laptop.cli("logout").returncode == 0
    assert laptop.cli("whoami").stdout == "admin\n"
