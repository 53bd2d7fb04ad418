"""Prices, caps and totals."""

import json

import aiohttp
import pytest

from codework_client import builtin, command, errors
from codework_protocol.events import Usage
from codework_protocol.runs import Iteration, RunInfo, StartRun
from codework_server.agents.signals import SignalWatch
from codework_server.agents.state import AttemptState
from codework_server.config import Price
from codework_server.gateway.grants import Began, Spent
from codework_server.prices import Prices
from codework_server.runs.budget import Accounts, Meter
from codework_server.runs.progress import Progress

from .model import Reply, bash
from .steps import eventually, until

OPUS = builtin("anthropic/claude-opus-4-7")
"""$5 for a million tokens in, and $25 out."""


@pytest.mark.parametrize("name", ["gpt-5.4", "openai/gpt-5.4", "gemini-2.5-pro", "claude-opus-4-7"])
@pytest.mark.parametrize("size", [1000, 400_000])
def test_prices_are_those_of_the_list(name, size):
    import genai_prices

    theirs = genai_prices.Usage(input_tokens=size + 50, cache_read_tokens=50, output_tokens=7)
    ours = Prices({}).cost(name, Usage(input_tokens=size, cache_read_tokens=50, output_tokens=7))
    assert ours == pytest.approx(float(genai_prices.calc_price(theirs, name.split("/")[-1]).total_price))


def test_a_sum_of_calls_is_not_priced_as_a_long_prompt():
    small, large = (Usage(input_tokens=size) for size in (1000, 1_000_000))
    assert Prices({}).cost("gpt-5.4", large, False) == pytest.approx(1000 * Prices({}).cost("gpt-5.4", small))


@pytest.mark.parametrize(
    ("name", "reported", "cost", "unpriced"),
    [
        ("claude-opus-4-7", [None, None, 0.5], 0.5, 0),
        ("claude-opus-4-7", [0, 0], 0.01, 0),
        ("mine", [None, 0.5], 0.002, 0),
        ("strange", [None, 0.5], 0.5, 0),
        ("strange", [0], None, 1000),
    ],
)
def test_whose_figure_counts(name, reported, cost, unpriced):
    info = RunInfo(run_id="run", status="running", iterations=[Iteration(number=1)])
    state = AttemptState(key="", watch=SignalWatch([]), after_seq=0, continuing=False)
    accounts = Accounts(Prices({"mine": Price(input=1, output=1)}))
    meter = Meter(accounts, StartRun(), info, Progress(attempt=state))
    for figure in reported:
        meter.count(name, Usage(input_tokens=1000, cost_usd=figure))
    assert (info.usage.cost_usd, info.usage.unpriced_tokens) == (pytest.approx(cost), unpriced)


@pytest.mark.parametrize("has_reported", [False, True])
def test_a_late_ledger_counts_only_if_the_agents_reports_have_not(has_reported):
    info, call = RunInfo(run_id="run", status="running"), Usage(input_tokens=1000)
    meter = Meter(Accounts(Prices({"mine": Price(input=1, output=1)})), StartRun(), info, Progress())
    if has_reported:
        meter.count("mine", call)
    meter.catch_up([Began(), Spent("mine", call)])
    assert (info.usage.input_tokens, meter.is_counted_outside()) == (1000, not has_reported)


async def test_a_cap_on_cost_stops_the_run_before_another_call(model, memory):
    model.script(*[Reply(calls=[bash(":")], input_tokens=100_000, output_tokens=4000)] * 5)
    result = await memory.run("Go", agent=OPUS, max_cost_usd=1)
    assert (result.error.kind, len(model.requests)) == ("cost_limit", 2)
    assert result.usage.cost_usd == pytest.approx(1.2)


async def test_a_cap_that_cannot_be_enforced_is_refused(model, memory, worktree):
    for agent, why in [
        (builtin("openai/scripted"), "price of scripted is unknown"),
        (command("true"), "reports no tokens"),
        ("codex", "only when it ends"),
    ]:
        with pytest.raises(errors.InvalidParams, match=why):
            await worktree.run("Go", agent=agent, max_cost_usd=1)


async def test_a_run_that_is_cancelled_or_too_slow_has_its_cost(model, memory):
    model.script(Reply(calls=[bash("sleep 600")]))
    run = await memory.start_run("Go", agent=OPUS)
    await until(run, "tool.call")
    assert (await run.cancel()).usage.cost_usd == pytest.approx(0.00075)
    chatty = command("while :; do echo on; sleep 0.05; done")
    assert (await memory.run("Go", agent=chatty, timeout_seconds=0.3)).error.kind == "time_limit"


async def test_totals_outlive_their_runs(new_daemon, model):
    config = (
        "[prices.mine]\ninput = 1000\noutput = 0\n[retention]\nrun_bytes = 1\n[server]\nsweep_seconds = 0.1"
    )
    daemon = new_daemon(env=model.env, config=config).start()
    model.script(*[Reply("Done.")] * 3)
    async with daemon.connect() as client:
        await client.run("Go", agent=builtin("anthropic/mine"), labels={"team": "a'b", "x": "1"})
        await client.run("Go", agent=builtin("anthropic/strange"))
        flags = ("-m", "anthropic/mine", "--label", "team=c", "--max-cost-usd", "1", "--timeout", "100")
        assert "$0.10" in daemon.cli("run", "Go", *flags).stdout

        async def pruned():
            return len((await client.run_list()).runs) == 1

        await eventually(pruned)

        async def totals(**params):
            groups = (await client.usage_get(**params)).groups
            return [(each.key, each.runs, each.usage.cost_usd, each.usage.unpriced_tokens) for each in groups]

        assert await totals(by="model") == [("mine", 2, 0.2, 0), ("strange", 1, None, 110)]
        assert [row[0] for row in await totals(by="label")] == [None, "team=a'b", "team=c", "x=1"]
        assert await totals(by="repository", labels={"team": "a'b"}) == [(None, 1, 0.1, 0)]
        assert await totals(until="2000-01-01") == []
    assert "$0.20 + unknown" in daemon.cli("usage", "--since", "2000-01-01").stdout
    assert json.loads(daemon.cli("usage", "--by", "user", "--json").stdout)["total"]["inputTokens"] == 300
    assert daemon.cli("runs").stdout.split()[-3:] == ["110", "$0.10", "Go"]
    async with aiohttp.ClientSession(headers={"Authorization": f"Bearer {daemon.token}"}) as http:
        page = await (await http.get(f"{daemon.url}/metrics")).text()
    assert 'codework_cost_usd_total{model="mine"} 0.2' in page and 'usd_total{model="strange"}' not in page
