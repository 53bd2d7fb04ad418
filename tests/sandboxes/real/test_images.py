"""Pulling from a real registry, building, and the container's further options."""

import base64
import json

import pytest

from codework_client import errors
from tests.rigs.registry import LOGIN, registry

from ..contract import output
from .choices import containers, on

PROXY = "http://proxy.example.test:3128"


@pytest.fixture
def with_settings(new_daemon, setup, tmp_path):
    """A daemon whose user has these settings for Docker, and a broken helper for another registry."""

    def write(**settings):
        broken = {"credHelpers": {"other.example.test": "absent"}}
        (tmp_path / "config.json").write_text(json.dumps(broken | settings))

    write()
    return write, lambda **env: new_daemon(env={**setup.env, "DOCKER_CONFIG": str(tmp_path), **env})


def cli_exec(daemon, setup, command, **options):
    words = [
        f"--set=sandbox.options.{name}={value}" for name, value in {"scratch": "true", **options}.items()
    ]
    return daemon.cli("exec", "-d", setup.driver, *words, command)


@containers
def test_a_missing_image_is_pulled_with_the_users_login(setup, with_settings, repository, tmp_path):
    write, start = with_settings
    api, daemon = setup.engine.api, start()
    with registry(setup.engine, tmp_path / "registry") as address:
        image = f"{address}/private:1"
        api.tag(setup.engine.image(), f"{address}/private", "1")
        assert '"error"' not in api.push(image, auth_config=LOGIN)
        api.remove_image(image)
        refused = cli_exec(daemon, setup, "true", image=image, network="none")
        assert refused.returncode and f"{setup.driver} login" in refused.stderr
        write(auths={address: {"auth": base64.b64encode(":".join(LOGIN.values()).encode()).decode()}})
        done = cli_exec(daemon, setup, "echo in", image=image, network="none")
        assert done.stdout == "in\n" and f"Pulling {image}" in done.stderr, done
        api.remove_image(image)
        (repository / ".codework").mkdir()
        (repository / ".codework/Dockerfile").write_text(f"FROM {image}\nLABEL a=b\n")
        built = daemon.cli("image", "build", "-d", setup.driver, "--image", f"{image}b", cwd=repository)
        assert built.returncode == 0, built.stderr
        api.remove_image(f"{image}b")


@containers
def test_a_build_has_buildkit_or_buildah(setup, with_settings, repository):
    daemon = with_settings[1]()
    folder, base = repository / ".codework", f"FROM {setup.engine.image()}\n"
    folder.mkdir()
    (repository / "tool").write_text("true\n")
    (folder / ".env").write_text("KEY=hunter2\n")
    (folder / "project.toml").write_text('[image]\ncontext = "."\nargs.WORD = "a b"\n')
    check = 'RUN /in/tool && test "$WORD" = "a b" -a ! -e /in/.codework/.env\n'
    (folder / "Dockerfile").write_text(f"{base}ARG WORD\nCOPY --chmod=755 . /in/\n{check}")
    words = ("image", "build", "-d", setup.driver, "--image", "localhost/codework-test-built")
    built = daemon.cli(*words, cwd=repository)
    assert built.returncode == 0, built.stderr
    (folder / "Dockerfile").write_text(f"{base}RUN echo Successfully built 0123456789ab; false\n")
    assert daemon.cli(*words, cwd=repository).returncode == 1
    assert not list(daemon.home.glob("build-*"))
    setup.engine.api.remove_image(words[-1])


@on("local", "jail", "docker")
def test_the_users_proxy_reaches_the_sandbox(setup, with_settings):
    write, start = with_settings
    daemon = start(HTTPS_PROXY=PROXY)
    options = {"image": setup.engine.image(), "network": "none"} if setup.engine else {}
    assert cli_exec(daemon, setup, "echo $HTTPS_PROXY", **options).stdout == f"{PROXY}\n"
    if setup.engine:
        write(proxies={"default": {"httpProxy": "http://me:password@proxy.example.test"}})
        done = cli_exec(daemon, setup, "echo $http_proxy", **options)
        assert done.stdout == "\n" and "holds a login" in done.stderr
        options["network"] = "host"
        write(proxies={"default": {"httpProxy": "http://127.0.0.1:9"}})
        assert cli_exec(daemon, setup, "echo $http_proxy", **options).stdout == "http://127.0.0.1:9\n"
        done = cli_exec(daemon, setup, "echo $http_proxy", **options | {"network": setup.engine.bridge()})
        assert done.stdout == "\n" and "loopback" in done.stderr


@containers
async def test_volumes_shared_memory_groups_devices_and_runtime(create, setup, tmp_path):
    volume = f"codework-{tmp_path.name}"
    options = {"user": "4321", "volumes": [f"{volume}:cache"], "shmSize": "128m", "groups": [77]}
    first = await create(options={**options, "devices": ["/dev/zero:/dev/mine"], "runtime": "runc"})
    said = await output(first, "echo kept > cache/f; id -G; df -m --output=size /dev/shm; test -c /dev/mine")
    assert {"77", "128"} <= set(said.split())
    assert (await first.close()).preserved_worktree_path is None
    async with await create("other", options={"volumes": [f"{volume}:/data:ro"]}) as second:
        assert await output(second, "cat /data/f; ! touch /data/g 2>/dev/null") == "kept\n"
    setup.engine.api.remove_volume(volume)
    with pytest.raises(errors.InvalidParams, match="NAME:TARGET"):
        await create(options={"volumes": ["/etc:/data"]})
