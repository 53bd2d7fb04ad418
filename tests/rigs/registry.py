"""A real registry that asks for a login, on an engine's private loopback."""

import json
import subprocess
from contextlib import contextmanager, suppress

from .engines import PATH, require, wait_until

LOGIN = {"username": "tester", "password": "dummy-password"}
BCRYPT = "$2b$04$8iqy6sm5Xh0FGr/It785iesYWwHz75pYRZdCF2QHaWnWybqpJFlge"
"""Of that password."""


@contextmanager
def registry(engine, folder):
    """Yields its address."""
    require(engine.name, "docker-registry", "nsenter")
    folder.mkdir()
    with engine.listen() as free:
        address = f"localhost:{free.getsockname()[1]}"
    (folder / "htpasswd").write_text(f"{LOGIN['username']}:{BCRYPT}\n")
    settings = {
        "version": "0.1",
        "storage": {"filesystem": {"rootdirectory": str(folder)}},
        "http": {"addr": address},
        "auth": {"htpasswd": {"realm": "tests", "path": str(folder / "htpasswd")}},
    }
    (folder / "config.yml").write_text(json.dumps(settings))
    command = ["nsenter", "-n", "-t", str(engine.pid), "docker-registry", "serve", folder / "config.yml"]

    def answers():
        with suppress(OSError), engine.connect(address):
            return True

    with (
        open(folder / "log", "wb") as log,
        subprocess.Popen(command, env={"PATH": PATH}, stdout=log, stderr=log) as child,
    ):
        try:
            wait_until(answers, "the registry to start")
            yield address
        finally:
            child.kill()
