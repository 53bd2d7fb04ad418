"""The built-in agent under the vendors' rules, which the scripted server enforces."""

import math
import time
from email.utils import formatdate
from unittest.mock import AsyncMock, MagicMock

import httpx2
import pytest

from codework_client import builtin
from codework_server.agents.builtin import retries
from codework_server.agents.builtin.choice import choose
from codework_server.agents.builtin.network import _proxy_for, http_client
from codework_server.agents.builtin.refusals import refusal
from codework_server.agents.failures import RunFailure
from codework_server.config import Models, Policy
from codework_server.prices import Prices

from .model import KEY, Failure, Raw, Reply, bash
from .steps import events_of

CLAUDE = builtin("anthropic/claude-opus-5-5")
GPT = builtin("openai/gpt-6.2-sol", api="responses", effort="high")
THINKERS = pytest.mark.parametrize("agent", [CLAUDE, GPT], ids=["anthropic", "responses"])


def thinking(*commands):
    return Reply("Looking.", list(map(bash, commands)), thought="Hm.")


def kinds(request):
    if request.api == "anthropic":
        return [each["type"] for turn in request.messages for each in turn["content"]]
    return [each.get("type") for each in request.messages]


@pytest.mark.parametrize(
    ("options", "models", "api", "name"),
    [
        ({}, Models(), "responses", "gpt-6.2-sol"),
        ({"base_url": "https://eu.api.openai.com/v1"}, Models(openai="mine"), "responses", "mine"),
        ({"base_url": "https://notapi.openai.com.example/v1"}, Models(), "chat", "gpt-6.2-sol"),
        ({"api": "chat"}, Models(), "chat", "gpt-6.2-sol"),
    ],
)
def test_the_default_model_and_its_api(monkeypatch, options, models, api, name):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    choice = choose(builtin(env={"OPENAI_API_KEY": KEY}, **options), Policy(), models)
    assert (choice.api, choice.name) == (api, name) and Prices({}).knows("gpt-6.2-sol")


@THINKERS
@pytest.mark.slow
async def test_a_reply_goes_back_as_it_came(client, model, memory, agent):
    model.script(thinking("echo a", "echo b"), thinking("echo c"), Reply("Done."))
    result = await memory.run("Go", agent=agent, check=True)
    thought, text, call = (
        ("thinking", "text", "tool_use") if agent is CLAUDE else ("reasoning", "message", "function_call")
    )
    assert kinds(model.requests[1])[1:7] == [thought, text, thought, call, thought, call]
    assert (model.refused, result.usage.input_tokens) == ([], 300) and "Hm." not in result.stdout


@THINKERS
async def test_new_instructions_come_in_a_message_and_once(model, memory, agent):
    model.script(*[thinking(":"), Reply("Done.", thought="So.")] * 4)
    for rule in ("Use tabs.", "Use spaces.", "Use spaces.", "Use tabs."):
        await memory.write("/AGENTS.md", rule)
        await memory.run("Go", agent=agent, session_id=memory.id, check=True)
    last = model.requests[-1]
    assert (model.refused, last.text.count("Use spaces."), last.text.count("Use tabs.")) == ([], 1, 2)
    assert kinds(last).count("thinking" if agent is CLAUDE else "reasoning") == 11


async def test_other_tools_and_other_models_continue_a_session(model, memory):
    model.script(*[thinking(":"), Reply("Done.", thought="So.")] * 6)
    others = builtin("openai/gpt-6.1-terra", api="responses"), builtin("openai/scripted")
    for agent in (CLAUDE, GPT, *others, CLAUDE, builtin(CLAUDE.model, tools=["bash"])):
        await memory.run("Go", agent=agent, session_id=memory.id, check=True)
    assert (model.refused, model.requests[-1].tools) == ([], ["bash"])


async def test_a_refused_thought_is_left_out_for_good(model, memory):
    bound = Failure(400, "Invalid `signature` in `thinking` block.")
    model.script(thinking("echo early"), bound, thinking(":"), Reply("Done."), Reply("Again."), bound, bound)
    for _ in range(2):
        await memory.run("Go", agent=CLAUDE, session_id=memory.id, check=True)
    assert [kinds(each).count("thinking") for each in model.requests] == [0, 2, 0, 2, 2]
    assert model.refused == [] and "echo early" in model.requests[-1].text
    assert "signature" in (await memory.run("Go", agent=CLAUDE, session_id=memory.id)).error.message


@THINKERS
async def test_thought_that_is_cut_off_is_tried_three_times(model, memory, agent):
    model.script(*[Reply(thought="Hm.", cut_off=True)] * 4)
    error = (await memory.run("Go", agent=agent)).error
    assert (len(model.requests), model.refused) == (3, []) and "Lower `effort`" in error.message


@pytest.mark.parametrize(
    ("name", "offer", "longest", "summaries"),
    [
        ("anthropic/claude-opus-5-5", {}, 128_000, 0),
        ("anthropic/own", {"id": "own-20260101", "max_tokens": 8192, "max_input_tokens": 10**6}, 8192, 0),
        ("openai/gpt-6.2-sol", {}, None, 0),
        ("openai/gpt-6.2-sol", {"id": "gpt-6.2-sol", "max_model_len": 310_000}, None, 1),
    ],
)
async def test_the_models_own_sizes_are_used(model, memory, name, offer, longest, summaries):
    steps = Reply(calls=[bash(":")]), Reply(calls=[bash(":")], input_tokens=300_000), Reply("Done.")
    model.script(*steps, offers=[offer])
    await memory.run("Go", agent=builtin(name), check=True)
    assert (model.requests[0].body.get("max_tokens"), len(model.asides)) == (longest, summaries)


async def test_a_model_that_is_gone_is_told_with_those_on_offer(model, memory):
    model.script(offers=[{"id": "o3", "shutdown_date": "2001-01-01"}, {"id": "tts"}, {"id": "gpt-6"}])
    error = (await memory.run("Go", agent=builtin("openai/gpt-5"))).error
    assert error.message.endswith("The server offers gpt-6, tts.")
    for failure in (Failure(410, "Retired."), Failure(400, code="model_decommissioned")):
        model.script(failure, offers=[{"id": "new"}])
        assert "offers new." in (await memory.run("Go", agent=builtin("openai/new"))).error.message


@pytest.mark.parametrize("agent", [CLAUDE, builtin("openai/scripted")], ids=["anthropic", "chat"])
@pytest.mark.slow
async def test_pings_count_as_life(model, memory, agent):
    model.script(Reply("Warm."), Reply("Done.", pings=3))
    await memory.run("Go", agent=agent, check=True)
    assert (await memory.run("Go", agent=agent, idle_timeout_seconds=2)).stdout == "Done."


@pytest.mark.slow
async def test_an_overload_is_told_in_events(client, model, memory):
    failed = Raw([{"type": "response.failed", "response": {"error": {"message": "Overloaded"}}}])
    model.script(failed, Failure(529, "Overloaded", retry_after=0, times=6), Reply("Done."))
    events = await events_of(client, await memory.run("Go", agent=GPT, check=True))
    assert sum("Overloaded" in event.text for event in events if event.type == "notice") == 7


@pytest.mark.parametrize(
    ("failure", "least", "most"),
    [
        (lambda: refusal(529, "", {}, []), 600, 600),
        (lambda: refusal(429, "", {"retry-after": "35"}, []), 540, 600),
        (lambda: refusal(503, "", {"retry-after": "1"}, []), 599, 600),
        (lambda: refusal(429, "", {"retry-after": formatdate(time.time() + 3600)}, []), 0, 0),
        (lambda: refusal(429, "insufficient_quota", {}, []), 0, 0),
        (lambda: retries.Unreachable("agent_failed", "A wrong address"), 6, 9),
    ],
)
async def test_how_long_a_failure_is_waited_out(monkeypatch, failure, least, most):
    async def fail():
        raise failure()

    monkeypatch.setattr(retries, "asyncio", MagicMock(sleep=(sleep := AsyncMock())))
    with pytest.raises(RunFailure):
        await retries.Retries(600).ask(MagicMock(record=AsyncMock()), fail)
    assert least <= round(math.fsum(call.args[0] for call in sleep.call_args_list)) <= most


@pytest.mark.parametrize(
    ("proxy", "exempt", "used"),
    [
        ("socks://127.0.0.1:1", "", "socks5://127.0.0.1:1"),
        ("127.0.0.1:1", "example.com", "http://127.0.0.1:1"),
        ("socks4://127.0.0.1:1", "127.0.0.2", None),
        ("socks4://127.0.0.1:1", "example.com, 127.0.0.0/8", None),
    ],
)
def test_only_the_proxy_that_is_needed_is_looked_at(monkeypatch, proxy, exempt, used):
    monkeypatch.setattr("os.environ", {"ALL_PROXY": proxy, "NO_PROXY": exempt})
    assert _proxy_for(httpx2.URL("http://127.0.0.2:8000")) == used
    http_client("http://127.0.0.2:8000")


def test_a_proxy_that_cannot_be_used_is_named_without_its_password(monkeypatch):
    monkeypatch.setattr("os.environ", {"ALL_PROXY": "socks4://me:hunter2@127.0.0.1:1"})
    with pytest.raises(RunFailure, match="ALL_PROXY") as caught:
        http_client("http://127.0.0.2")
    assert "hunter2" not in str(caught.value)


def test_the_command_gives_its_key_to_its_own_daemon_alone(new_daemon, model, tmp_path):
    daemon, keys = new_daemon().start(), {name: model.env[name] for name in model.env if "OPENAI" in name}
    model.script(Reply("Done."))
    assert daemon.cli("run", "Go", env=keys).returncode == 0
    assert model.requests[0].headers["authorization"] == f"Bearer {KEY}"
    # From another home, the same address could be a tunnel to anybody's daemon.
    far = {"CODEWORK_HOME": str(tmp_path), "CODEWORK_SERVER": daemon.url, "CODEWORK_TOKEN": daemon.token}
    assert "needs a model's key" in daemon.cli("run", "Go", env=keys | far).stderr
