"""Runs behind the gateway, with the scripted model over TLS. The jail's tests have all five CLI agents."""

import asyncio
import os
import signal

import pytest

from codework_client import DriverChoice, claude_code, command
from tests.agents.model import KEY, ModelServer, Reply, bash
from tests.agents.real_agents import agent_options
from tests.agents.steps import eventually
from tests.agents.test_cli_agents import AGENTS, MODEL
from tests.rigs.repositories import make_repository

from .hosts import FROM_ENV, tool_options
from .processes import gateway_pids
from .proxies import Gateway

# In two halves, or the search would find itself.
SEARCH = (
    f"grep -rlsaF -f <(printf %s {KEY[:9]} {KEY[9:]}) /proc/[0-9]*/{{environ,cmdline}} /tmp /codework"
    " /workspace ~ /etc; echo searched-$((1 + 1))"
)
BODY = f'{{"model": "{MODEL}", "max_tokens": 9, "messages": [], "tools": [{{"name": "bash"}}]}}'
CALL = f"""curl -sS -H "X-Api-Key: $ANTHROPIC_API_KEY" -d '{BODY}' $ANTHROPIC_BASE_URL/v1/messages"""


@pytest.fixture
def daemon(engines_daemon):
    return engines_daemon


@pytest.fixture
def model(trust):
    with ModelServer(tls=trust.server()) as server:
        yield server


def create(client, model, options, **more):
    choice = DriverChoice("docker", {**options, "network": "none", "scratch": True})
    return client.create_sandbox(
        sandbox=choice, egress={"allow": [model.url.removeprefix("https://")]}, **more
    )


async def test_the_key_stays_outside_and_a_cap_stops_the_next_call(agent_clis, client, docker_engine, model):
    working = Reply("Working.", [bash(f"({SEARCH}) >>/tmp/found")], input_tokens=10_000)
    model.script(*[working] * 6)
    async with await create(client, model, agent_options(docker_engine)) as sandbox:
        result = await sandbox.run("Work.", agent=AGENTS["codex"](model.url), max_tokens=15_000)
        assert (result.status, result.error.kind, len(model.requests)) == ("failed", "token_limit", 2), result
        assert set((await sandbox.exec(f"cat /tmp/found; {SEARCH}")).stdout.split()) == {"searched-2"}
        assert (await sandbox.exec("test -s /tmp/found")).exit_code == 0
    assert all(KEY in str(each.headers) for each in model.requests)
    assert result.usage.input_tokens == 20_000 + 100 * len(model.asides)
    assert result.usage.cost_usd > 0


def calling(model, times, then="touch ended"):
    """A `command` agent, which reports no tokens itself."""
    env = {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": model.url}
    script = f"touch began; until [ -e go ]; do sleep 0.05; done; for _ in $(seq {times}); do {CALL}; done"
    return command(f"{script}; {then}", env=env)


async def test_it_outlives_the_daemon_with_its_caps_and_is_started_again(
    daemon, client, docker_engine, model, secure
):
    async def calls_go_on():
        secure.seen.clear()
        await eventually(lambda: asyncio.sleep(0, len(secure.seen) > 2))
        assert secure.seen[-1]["X"] == FROM_ENV

    model.script(*[Reply("Yes.", input_tokens=100_000)] * 4)
    secrets = {"B": {"fromEnv": "OWN", "hosts": [secure.entry]}}
    async with await create(client, model, tool_options(docker_engine), secrets=secrets) as sandbox:
        await client.egress_set(sandbox_id=sandbox.id, add=[secure.entry])
        await sandbox.exec(f'while :; do curl -s -H "X: $B" {secure.url}; sleep 0.2; done &>/dev/null &')
        files = daemon.home.joinpath(sandbox.info.worktree_path)
        run = await sandbox.start_run("Work.", agent=calling(model, 4), max_cost_usd=1.2)
        await eventually(lambda: asyncio.sleep(0, (files / "began").exists()))
        daemon.kill()
        try:
            await calls_go_on()
            os.kill(gateway_pids(daemon.home)[1], signal.SIGKILL)
            await calls_go_on()
            (files / "go").touch()
            await eventually(lambda: asyncio.sleep(0, (files / "ended").exists()))
        finally:
            await asyncio.to_thread(daemon.start)
        result = await run.wait()
        for pid in gateway_pids(daemon.home):
            os.kill(pid, signal.SIGKILL)
        await calls_go_on()
    assert (result.error.kind, len(model.requests), result.usage.input_tokens) == ("cost_limit", 3, 300_000)
    assert model.requests[-1].headers["x-api-key"] == KEY


async def test_each_run_has_its_own_bill_even_if_its_ledger_cannot_be_written(
    daemon, client, docker_engine, model
):
    model.script(Reply("Yes.", hangs=True, input_tokens=7), *[Reply("Yes.")] * 2)
    async with await create(client, model, tool_options(docker_engine)) as sandbox:
        first = await sandbox.start_run("Work.", agent=calling(model, 1))
        (grant,) = daemon.home.glob("sandboxes/*/gateway/grant.json")
        grant.with_name(f"{first.id}.jsonl").symlink_to("no-folder/ledger")
        await sandbox.exec("touch go")
        await eventually(lambda: asyncio.sleep(0, model.requests))
        second = await sandbox.run("Work.", agent=calling(model, 2, "curl -s http://unlisted.test"))
        await first.cancel()
        first = await first.wait()
    assert (first.usage.input_tokens, second.usage.input_tokens, second.status) == (7, 200, "succeeded")
    assert "1 of the run's model calls ended without a full count" in first.notices[-1]
    assert "unlisted.test:80" in second.notices[-1]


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


async def test_a_login_and_a_server_on_loopback_are_said_to_be_inside(client, docker_engine, model):
    async with await create(client, model, tool_options(docker_engine)) as sandbox:
        result = await sandbox.run(
            "Work.", agent=claude_code(MODEL, login=True, base_url="http://localhost:9")
        )
    assert "cannot be kept outside" in result.notices[0]
    assert "add localhost:9 and 127.0.0.1:9 to `egress.allow`" in result.notices[1]
