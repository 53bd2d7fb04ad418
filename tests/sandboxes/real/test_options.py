import hashlib
import json

import pytest

from codework_protocol.errors import DriverUnavailable, InvalidParams
from codework_server.config import Policy
from codework_server.sandboxes.real.runtimes.callers_mounts import checked_mounts
from codework_server.sandboxes.real.runtimes.engine.endpoints import docker_endpoints
from codework_server.sandboxes.real.runtimes.engine.options import (
    ContainerOptions,
    port_bindings,
)


def test_ports_are_published_on_loopback_unless_told_otherwise():
    assert port_bindings(ContainerOptions(ports=[3000, "8080:80", "[::]:53:53/udp"])) == {
        "3000/tcp": [{"HostIp": "127.0.0.1", "HostPort": ""}],
        "80/tcp": [{"HostIp": "127.0.0.1", "HostPort": "8080"}],
        "53/udp": [{"HostIp": "::", "HostPort": "53"}],
    }


@pytest.mark.parametrize("options", [{"ports": [0]}, {"ports": ["http"]}, {"ports": [80], "network": "none"}])
def test_bad_ports(options):
    with pytest.raises(InvalidParams, match="port"):
        port_bindings(ContainerOptions(**options))


@pytest.mark.parametrize("mount", [".", ".:/", ".:.git", ".://codework/git", ".:/a:rx", "absent:/a"])
def test_bad_mounts(tmp_path, mount):
    with pytest.raises(InvalidParams, match="mount"):
        checked_mounts([mount], str(tmp_path), Policy())


def test_the_current_docker_context_is_used(tmp_path, monkeypatch):
    for name in ("DOCKER_HOST", "DOCKER_CONTEXT"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    (tmp_path / "config.json").write_text('{"currentContext": "mine"}')
    with pytest.raises(DriverUnavailable, match="'mine' does not exist"):
        list(docker_endpoints())
    folder = tmp_path / "contexts/meta" / hashlib.sha256(b"mine").hexdigest()
    folder.mkdir(parents=True)
    endpoints = {"docker": {"Host": f"unix://{tmp_path}/sock", "SkipTLSVerify": False}}
    (folder / "meta.json").write_text(json.dumps({"Name": "mine", "Metadata": {}, "Endpoints": endpoints}))
    assert [each["base_url"] for each in docker_endpoints()] == [f"unix://{tmp_path}/sock"]
