"""The five real CLI agents behind the gateway, with the scripted model over TLS as their only host."""

import asyncio

import pytest

from codework_client import DriverChoice, claude_code, command
from tests.agents.model import KEY, ModelServer, Reply, bash
from tests.agents.real_agents import agent_options
from tests.agents.steps import eventually
from tests.agents.test_cli_agents import AGENTS, MODEL
from tests.daemons import serving
from tests.rigs.repositories import make_repository

from .hosts import tool_options
from .proxies import Gateway

# In two halves, or the search would find itself.
SEARCH = (
    f"grep -rlsaF -f <(printf %s {KEY[:9]} {KEY[9:]}) /proc/[0-9]*/{{environ,cmdline}} /tmp /codework"
    " /workspace /root /home /etc; echo searched-$((1 + 1))"
)
BODY = f'{{"model": "{MODEL}", "max_tokens": 9, "messages": [], "tools": [{{"name": "bash"}}]}}'
CALL = f"""curl -sS -H "X-Api-Key: $ANTHROPIC_API_KEY" -d '{BODY}' $ANTHROPIC_BASE_URL/v1/messages"""


@pytest.fixture(scope="module")
def daemon(docker_engine, trust):
    with serving(env={**docker_engine.env, "SSL_CERT_FILE": str(trust.path)}) as shared:
        yield shared


@pytest.fixture
def model(trust):
    with ModelServer(tls=trust.server()) as server:
        yield server


def create(client, model, options, **more):
    choice = DriverChoice("docker", {**options, "network": "none", "scratch": True})
    return client.create_sandbox(
        sandbox=choice, egress={"allow": [model.url.removeprefix("https://")]}, **more
    )


@pytest.mark.parametrize("kind", AGENTS)
async def test_the_key_stays_outside_and_a_cap_stops_the_next_call(
    agent_clis, client, docker_engine, model, kind
):
    working = Reply("Working.", [bash(f"({SEARCH}) >>/tmp/found")], input_tokens=10_000)
    model.script(*[working] * 6)
    async with await create(client, model, agent_options(docker_engine)) as sandbox:
        result = await sandbox.run("Work.", agent=AGENTS[kind](model.url), max_tokens=15_000)
        assert (result.status, result.error.kind, len(model.requests)) == ("failed", "token_limit", 2), result
        assert set((await sandbox.exec(f"cat /tmp/found; {SEARCH}")).stdout.split()) == {"searched-2"}
        assert (await sandbox.exec("test -s /tmp/found")).exit_code == 0
    assert all(KEY in str(each.headers) for each in model.requests)
    assert result.usage.input_tokens == 20_000 + 100 * len(model.asides)
    assert result.usage.cost_usd > 0


def calling(model, times):
    """A `command` agent, which reports no tokens itself."""
    env = {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": model.url}
    script = f"touch began; until [ -e go ]; do sleep 0.05; done; for _ in $(seq {times}); do {CALL}; done"
    return command(f"{script}; touch ended", env=env)


async def test_a_cap_holds_and_calls_are_counted_while_no_daemon_runs(daemon, client, docker_engine, model):
    model.script(*[Reply("Yes.", input_tokens=100_000)] * 9)
    async with await create(client, model, tool_options(docker_engine)) as sandbox:
        files = daemon.home.joinpath(sandbox.info.worktree_path)
        run = await sandbox.start_run("Work.", agent=calling(model, 9), max_cost_usd=1.2)
        await eventually(lambda: asyncio.sleep(0, (files / "began").exists()))
        daemon.kill()
        try:
            (files / "go").touch()
            await eventually(lambda: asyncio.sleep(0, (files / "ended").exists()))
        finally:
            await asyncio.to_thread(daemon.start)
        result = await run.wait()
    assert (result.error.kind, len(model.requests), result.usage.input_tokens) == ("cost_limit", 3, 300_000)
    assert model.requests[-1].headers["x-api-key"] == KEY


async def test_runs_side_by_side_and_a_cancelled_call_each_have_their_own_bill(client, docker_engine, model):
    model.script(Reply("Yes.", hangs=True, input_tokens=7), *[Reply("Yes.")] * 2)
    async with await create(client, model, tool_options(docker_engine)) as sandbox:
        await sandbox.exec("touch go")
        first = await sandbox.start_run("Work.", agent=calling(model, 1))
        await eventually(lambda: asyncio.sleep(0, model.requests))
        second = await sandbox.run("Work.", agent=calling(model, 2))
        refused = await sandbox.run("Work.", agent=command("curl -s http://unlisted.test"))
        await first.cancel()
        assert ((await first.wait()).usage.input_tokens, second.usage.input_tokens) == (7, 200)
    assert second.status == "succeeded" and "unlisted.test:80" in refused.notices[-1]


async def test_a_key_from_the_repository_through_the_users_proxy(
    new_daemon, docker_engine, model, trust, tmp_path
):
    repository, entry = make_repository(tmp_path / "repository"), model.url.removeprefix("https://")
    (repository / ".codework").mkdir()
    (repository / ".codework/.env").write_text(
        f"ANTHROPIC_API_KEY={KEY}\r\nANTHROPIC_BASE_URL={model.url}\r\n"
    )
    model.script(Reply("Yes.", input_tokens=1234))
    image = tool_options(docker_engine)["image"]
    flags = ["-d", "docker", "-b", "work", "--allow", entry, "--set", f"sandbox.options.image={image}"]
    flags += ["--agent", "command", "--set", f"agent.command={CALL}; env"]
    async with Gateway(tmp_path / "upstream", trust) as upstream:
        await upstream.grant(entry)
        proxy = {"HTTPS_PROXY": f"http://me:proxys-password@127.0.0.1:{upstream.port}"}
        daemon = new_daemon(env={**docker_engine.env, "SSL_CERT_FILE": str(trust.path), **proxy}).start()
        done = await asyncio.to_thread(daemon.cli, "run", "Work.", *flags, cwd=repository)
        assert [each.host for each in await upstream.tenant.asked.listed(None, 0)] == [entry], done
    assert "ANTHROPIC_API_KEY=codework-placeholder-" in done.stdout and "1,234 tokens in" in done.stdout
    assert "[redacted]" not in done.stdout and "proxys-password" not in done.stdout
    assert model.requests[0].headers["x-api-key"] == KEY


async def test_a_login_is_said_to_be_inside(client, docker_engine, model):
    async with await create(client, model, tool_options(docker_engine)) as sandbox:
        result = await sandbox.run("Work.", agent=claude_code(MODEL, login=True))
    assert "cannot be kept outside" in result.notices[0]
