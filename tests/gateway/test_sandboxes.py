"""Containers behind the gateway, with real programs in them."""

import asyncio
import io
import json
import tarfile
import zipfile

import pytest

from codework_client import DriverChoice, command
from codework_protocol.errors import InvalidParams, SandboxFailed, Unsupported
from tests.rigs.repositories import git, make_repository

from .hosts import FROM_ENV, SECRET, serve, tool_options


@pytest.fixture
def daemon(engines_daemon):
    return engines_daemon


@pytest.fixture
async def create(client, docker_engine):
    made = []

    async def make(*allow, engine=docker_engine, options=None, **params):
        choice = DriverChoice(engine.name, tool_options(engine, scratch=True, **options or {}))
        made.append(await client.create_sandbox(sandbox=choice, egress={"allow": list(allow)}, **params))
        return made[-1]

    yield make
    for sandbox in made:
        await sandbox.close()


async def out(sandbox, script):
    result = await sandbox.exec(script)
    assert result.exit_code == 0, result
    return result.stdout


@pytest.mark.parametrize("place", ["docker", "podman", "remote"])
async def test_only_the_list_is_reachable_and_it_can_change(request, client, create, plain, secure, place):
    engine = request.getfixturevalue("podman_engine" if place == "podman" else "docker_engine")
    options = {"sharedFiles": False, "mounts": []} if place == "remote" else {}
    secrets = {"TOKEN": {"value": f"{SECRET}\r\n", "hosts": [secure.entry]}}
    sandbox = await create(secure.entry, engine=engine, options=options, secrets=secrets)
    echo = await out(sandbox, f'curl -sS -H "Authorization: $TOKEN" {secure.url}/echo')
    assert (echo, secure.seen[0]["Authorization"]) == ("*" * len(SECRET), SECRET)
    assert await out(sandbox, "tail -n +2 /proc/net/route; grep -c 'eth\\|tap' /proc/net/dev; :") == "0\n"
    assert (await sandbox.exec(f"curl -sS --noproxy '*' {secure.url}")).exit_code == 7

    refused = await sandbox.exec(f"curl -sSf {plain.url}")
    cure = f"codework egress allow {sandbox.id} {plain.entry}"
    assert "403" in refused.stderr and cure in refused.notices[0] and not plain.seen
    events = (await client.events_read(sandbox_id=sandbox.id)).events
    assert [each.name for each in events if each.type == "egress.refused"] == [plain.entry]
    asked = (await client.egress_get(sandbox_id=sandbox.id)).hosts[-1]
    await client.egress_set(sandbox_id=sandbox.id, add=asked.cure)
    allowed = await sandbox.exec(f"curl -sSf {plain.url}")
    assert (allowed.stdout, allowed.notices) == ("hello", [])


async def test_npm_pip_and_git(create, trust, tmp_path):
    git(tmp_path, "clone", "-q", "--bare", str(make_repository(tmp_path / "source")), "origin.git")
    git(tmp_path / "origin.git", "update-server-info")
    with zipfile.ZipFile(tmp_path / "tiny-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tiny.py", "print('from pip')")
        wheel.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n")
        wheel.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr("tiny-1.dist-info/RECORD", "")
    (tmp_path / "links.html").write_text('<a href="tiny-1-py3-none-any.whl">tiny</a>')
    with tarfile.open(tmp_path / "tiny.tgz", "w:gz") as package:
        for name, text in {
            "package.json": '{"name": "tiny", "version": "1.0.0"}',
            "index.js": "console.log('from npm')",
        }.items():
            member = tarfile.TarInfo(f"package/{name}")
            member.size = len(text)
            package.addfile(member, io.BytesIO(text.encode()))
    # Through any proxy, npm checks a certificate only against a name.
    named = trust.server("localhost"), tmp_path, "localhost"
    async with serve(*named) as read, serve(*named) as tunnelled:
        version = {"name": "tiny", "version": "1.0.0", "dist": {"tarball": f"{read.url}/files/tiny.tgz"}}
        (tmp_path / "tiny").write_text(json.dumps({"name": "tiny", "versions": {"1.0.0": version}}))
        secrets = {"TOKEN": {"value": SECRET, "hosts": [read.entry]}}
        sandbox = await create(read.entry, tunnelled.entry, "127.0.0.1:*", secrets=secrets)
        script = f"""set -e; cd /tmp
            node /opt/npm/bin/npm-cli.js install --no-audit --no-update-notifier --fetch-retries 0 >&2 \\
                --registry {tunnelled.url}/files/ tiny@1.0.0; node node_modules/tiny
            export PYTHONPATH=/opt/python
            python3 -m pip -q install --no-index -f {read.url}/files/links.html -t . tiny
            python3 tiny.py
            git clone -q {read.url}/files/origin.git a
            git clone -q {tunnelled.url}/files/origin.git b; ls b"""
        assert (await out(sandbox, script)).splitlines()[:3] == ["from npm", "from pip", "README.md"]


async def test_secrets_are_rotated_forked_and_kept_off_the_disk(daemon, client, create, secure):
    secrets = {
        "A": {"value": SECRET, "hosts": [secure.entry]},
        "B": {"fromEnv": "OWN", "hosts": [secure.entry]},
    }
    env = {"OPENAI_API_KEY": "vendors-key-0123456789", "OPENAI_BASE_URL": secure.url}
    sandbox = await create(secure.entry, secrets=secrets, env=env)

    def holders(value):
        found = [
            each for each in daemon.home.rglob("*") if each.is_file() and value.encode() in each.read_bytes()
        ]
        return [(each.name, each.stat().st_mode & 0o777) for each in found]

    async def sent(sandbox):
        await out(sandbox, f'curl -sSf -H "X: $A $B $OPENAI_API_KEY" {secure.url}')
        return secure.seen[-1]["X"].split()

    assert await sent(sandbox) == [SECRET, FROM_ENV, env["OPENAI_API_KEY"]]
    assert holders(SECRET) == holders(env["OPENAI_API_KEY"]) == [("grant.json", 0o600)]
    assert holders(FROM_ENV) == []
    placeholder = await out(sandbox, "echo $A")
    rotated = await asyncio.to_thread(
        daemon.cli, "secret", "set", sandbox.id, "A", input="\ufeffrotated-value\r\n"
    )
    assert rotated.returncode == 0, rotated.stderr
    assert (holders(SECRET), await out(sandbox, "echo $A")) == ([], placeholder)
    async with await sandbox.fork() as fork:
        assert await sent(fork) == await sent(sandbox) == ["rotated-value", FROM_ENV, env["OPENAI_API_KEY"]]
        assert await out(fork, "echo $A") != placeholder
    with pytest.raises(Unsupported, match="egress"):
        await sandbox.fork(sandbox="local")


async def test_a_list_is_built_from_a_project_flags_and_one_trial(daemon, client, docker_engine, tmp_path):
    repository = make_repository(tmp_path / "repository")
    image = tool_options(docker_engine)["image"]
    (repository / ".codework").mkdir()
    (repository / ".codework/project.toml").write_text(
        f"version = 1\n[sandbox]\ndriver = 'docker'\noptions.image = '{image}'\negress.presets = ['npm']"
    )

    async def cli(*words):
        done = await asyncio.to_thread(daemon.cli, *words, cwd=repository)
        assert done.returncode == 0, done.stderr
        return done.stdout

    await cli("sandbox", "create", "--id", "trial", "--allow", "pypi", "--allow", "listed.test")
    sandbox = await client.attach("trial")
    try:
        await out(sandbox, "curl -s http://wanted.test --next --noproxy '' http://127.0.0.1:9")
        assert "127.0.0.1:9" in await cli("egress", "show", "trial")
        assert await cli("egress", "allow", "trial", "--refused") == "wanted.test:80\n"
        info = await client.egress_get(sandbox_id="trial")
        assert (info.presets, info.allow) == (["npm", "pypi"], ["listed.test", "wanted.test:80"])
    finally:
        await sandbox.close()


async def test_whatever_wakes_a_stopped_container_has_its_way_out(create, docker_engine, secure):
    sandbox = await create(secure.entry)
    (container,) = docker_engine.containers(**{"codework.sandbox": sandbox.id})
    call = f"curl -sSf {secure.url}"

    async def in_the_background():
        return await (await sandbox.start(call)).wait()

    for wake in (lambda: sandbox.exec(call), in_the_background, lambda: sandbox.run("", agent=command(call))):
        await asyncio.to_thread(docker_engine.api.stop, container)
        await wake()
    assert len(secure.seen) == 3


async def test_the_daemons_port_is_refused_whatever_the_list_says(daemon, create):
    sandbox = await create("127.0.0.1:*")
    assert "the daemon's own port" in await out(sandbox, f"curl -sS {daemon.url}/health")


@pytest.mark.parametrize(
    ("params", "error", "message"),
    [
        ({"secrets": {"A": {"value": "x"}}}, InvalidParams, "needs `hosts`"),
        ({"secrets": {"A": {"fromEnv": "NONE", "hosts": ["a.test"]}}}, InvalidParams, "has no variable NONE"),
        ({"secrets": {"A": {"value": "a\nb", "hosts": ["a.test"]}}}, InvalidParams, "one line"),
        ({"options": {"network": "host"}}, InvalidParams, "round the gateway"),
        ({"options": {"ports": [3000]}}, InvalidParams, "codework forward"),
    ],
)
async def test_a_create_that_cannot_work_is_refused(create, params, error, message):
    with pytest.raises(error, match=message):
        await create(**params)


async def test_an_image_with_no_interpreter_is_refused_and_leaves_nothing(daemon, create, docker_engine):
    with pytest.raises(SandboxFailed, match="needs python3, perl or node"):
        await create(options={"image": docker_engine.image()})
    assert docker_engine.containers(**{"codework.home": str(daemon.home)}) == []
