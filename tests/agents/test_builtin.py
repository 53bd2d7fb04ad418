"""The built-in agent, on the real SDKs against the scripted model."""

import math
import re

import pytest

from codework_client import builtin, errors

from .model import KEY, Call, Failure, Reply, bash
from .steps import DONE, committing, events_of, subjects, until


@pytest.fixture(params=["anthropic", "chat", "responses"])
def agent(request):
    if request.param == "anthropic":
        return builtin("anthropic/scripted")
    return builtin("openai/vendor/scripted", api=request.param)


async def test_the_tools_work_on_one_tree(client, model, memory, agent):
    await memory.write("/AGENTS.md", "Always use tabs.")
    model.script(
        Reply(
            "Writing.", [Call("write", {"path": "src/a.txt", "content": "one\ntwo\n"}), bash("cd src; X=1")]
        ),
        Reply(calls=[Call("edit", {"path": "/src/a.txt", "old_text": "two", "new_text": "2"})]),
        Reply(calls=[bash("cat a.txt; echo $X"), Call("read", {"path": "src/a.txt", "offset": 2})]),
        Reply(f"All done. {DONE}"),
    )
    result = await memory.run("Do it", agent=agent, max_iterations=3)
    assert (result.status, result.stdout) == ("succeeded", f"Writing.\nAll done. {DONE}")
    assert (result.completion_signal, result.usage.input_tokens, result.usage.output_tokens) == (
        DONE,
        400,
        40,
    )
    results = [event for event in await events_of(client, result) if event.type == "tool.result"]
    assert [event.text for event in results[3:]] == ["one\n2\n1\n", "2\t2"]
    assert (results[2].change.old_text, results[2].change.new_text) == ("one\ntwo\n", "one\n2\n")
    first = model.requests[0]
    assert (first.body["model"], first.tools) == (
        agent.model.partition("/")[2],
        ["read", "write", "edit", "bash", "grep", "glob", "diff"],
    )
    assert "Always use tabs." in first.text and "no network" in first.text
    assert "+one\n+2\n" in (await client.run_diff(run_id=result.run_id)).patch


@pytest.mark.parametrize("place", ["memory", "worktree"])
async def test_diff_shows_the_changes_of_this_run(model, memory, worktree, place):
    sandbox = memory if place == "memory" else worktree
    await sandbox.write("earlier", "before")
    work = bash(r"mkdir sub; printf '\0' >a.bin; echo new >sub/b; git add sub; git commit -qm B")
    looks = [Call("diff", {}), Call("diff", {"path": "sub"}), Call("diff", {"path": "sub/b"})]
    model.script(Reply(calls=[looks[0], work, *looks]), Reply("Done."))
    await sandbox.run("Go", check=True)
    nothing, _, whole, part, file = (block["content"] for block in model.requests[1].messages[-1]["content"])
    assert nothing == "[Nothing has changed.]" and "earlier" not in whole and "a.bin" not in part
    assert "[Binary content]" in whole and "+new" in whole and "+new" in part and file == part


async def test_an_image_is_shown_until_the_server_refuses_it(model, memory, agent):
    await memory.write("dot", b"\x89PNG\r\n\x1a\n-pixels-")
    look = Reply(calls=[Call("read", {"path": "dot"}), bash(":")], thought="Hm.")
    model.script(look, Failure(400, "This model does not support image input."), Reply("Done."))
    await memory.run("Go", agent=agent, check=True)
    shown, hidden = (request.text for request in model.requests[1:])
    assert "image/png" in shown and "iVBORw0KGgotcGl4ZWxzLQ==" in shown and model.refused == []
    assert "iVBOR" not in hidden and "cannot be shown" in hidden


async def test_an_image_is_not_sent_to_a_model_that_is_listed_without(model, memory):
    await memory.write("dot", b"GIF89a")
    offer = {"id": "blind", "architecture": {"input_modalities": ["text"]}}
    model.script(Reply(calls=[Call("read", {"path": "dot"})]), Reply("Done."), offers=[offer])
    await memory.run("Go", agent=builtin("openai/blind"), check=True)
    assert model.requests[1].messages[-1]["content"].endswith("cannot be shown to you.]")


async def test_it_works_in_a_worktree_and_its_key_stays_out(model, worktree):
    model.script(Reply(calls=[bash(f"{committing('a')}; env")]), Reply("Done."))
    result = await worktree.run("Go", agent=builtin(env={"ANTHROPIC_API_KEY": "own-key-1234", "MINE": "yes"}))
    seen = model.requests[1]
    assert subjects(result) == ["a"]
    assert "own-key-1234" in str(seen.headers) and KEY not in str(seen.headers)
    assert "MINE=yes" in seen.text
    assert "own-key-1234" not in seen.text and KEY not in seen.text


async def test_a_signal_in_a_tools_output_does_not_count(model, memory):
    model.script(*[Reply(calls=[bash(f"echo '{DONE}'")]), Reply("Not yet.")] * 2)
    result = await memory.run("Go", max_iterations=2)
    assert (len(result.iterations), result.completion_signal) == (2, None)
    assert len(model.requests[2].messages) == 1


async def test_the_models_mistakes_are_told_to_it(model, memory, agent):
    calls = [
        Call("fly", {}),
        Call("read", '{"path": '),
        Call("read", {"path": 1}),
        Call("read", {"path": "/no"}),
    ]
    model.script(Reply(calls=calls), Reply("Half of", cut_off=True), Reply("it."))
    assert (await memory.run("Go", agent=agent)).status == "succeeded"
    for said in ("no tool fly", "not a JSON object", "Expected `str`", "No such file", "cut off"):
        assert said in model.requests[2].text


async def test_long_output_is_saved_whole_and_is_not_in_the_patch(model, memory):
    model.script(Reply(calls=[bash("seq 100000; echo x >/work")]), Reply("Done."))
    run = await memory.start_run("Go")
    await run.wait()
    told = model.requests[1].text
    assert len(told) < 40_000 and "\n100000\n" in told
    saved = await memory.read(re.search(r"is in (/tmp/\S+)", told)[1])
    assert saved.split() == [str(number) for number in range(1, 100_001)]
    diff = await run.diff()
    assert ([file.path for file in diff.files], diff.patch.count("diff --git")) == (["work"], 1)


@pytest.mark.slow
async def test_errors_and_broken_streams_are_retried(model, memory, agent):
    model.script(
        Reply("Hal", breaks=True),
        Failure(500, retry_after=0.01),
        Failure(429, retry_after=0.01),
        Reply("Whole."),
    )
    result = await memory.run("Go", agent=agent)
    assert result.status == "succeeded" and result.stdout.endswith("Whole.")


@pytest.mark.parametrize(
    ("status", "kind"), [(401, "authentication"), (429, "rate_limit"), (404, "agent_failed")]
)
async def test_a_refusal_has_a_kind_and_shows_no_key(model, memory, agent, status, kind):
    model.script(Failure(status, f"refused {KEY}", retry_after=0.01, times=math.inf))
    error = (await memory.run("Go", agent=agent)).error
    assert error.kind == kind and "refused [redacted]" in error.message


async def test_a_budget_that_the_last_reply_passes_draws_a_notice(model, memory):
    model.script(Reply("Done.", input_tokens=900))
    result = await memory.run("Go", max_tokens=500)
    assert result.status == "succeeded" and "`maxTokens` is 500" in result.notices[0]


@pytest.mark.slow
async def test_a_rate_limit_is_waited_out_in_the_same_conversation(model, memory):
    model.script(Reply(calls=[bash("echo first")]), Failure(429, retry_after=0.01, times=9), Reply("Done."))
    assert (await memory.run("Go", rate_limit_wait_seconds=30)).status == "succeeded"
    assert "echo first" in model.requests[-1].text


async def test_a_long_rate_limit_fails_at_once(model, memory, agent):
    model.script(Failure(429, retry_after=3600))
    assert (await memory.run("Go", agent=agent, rate_limit_wait_seconds=60)).error.kind == "rate_limit"


@pytest.mark.slow
async def test_limits_on_turns_tokens_and_silence(model, memory):
    model.script(*[Reply(calls=[bash(":")])] * 5, Reply("Hm", hangs=True))
    assert (await memory.run("Go", agent=builtin(max_turns=2))).error.kind == "turn_limit"
    assert (await memory.run("Go", max_tokens=250)).error.kind == "token_limit"
    assert len(model.requests) == 5
    assert (await memory.run("Go", idle_timeout_seconds=1)).error.kind == "idle_timeout"


async def test_prompt_caching_and_effort(model, memory):
    model.script(*[Reply(calls=[bash(":")])] * 3, Reply("Done."))
    await memory.run("Go", agent=builtin("anthropic/scripted", effort="high"))
    body = model.requests[-1].body
    marked = [index for index, turn in enumerate(body["messages"]) if "cache_control" in turn["content"][-1]]
    assert (marked, body["output_config"]) == ([4, 6], {"effort": "high"})
    assert body["system"][0]["cache_control"] == {"type": "ephemeral"}


@pytest.mark.parametrize("refused", [False, True])
async def test_a_full_context_is_summed_up(model, memory, agent, refused):
    first = Reply(calls=[bash("echo early-$((6*7))")], input_tokens=100 if refused else 190_000)
    model.script(first, *[Failure(400, "prompt is too long")] * refused, Reply("Done."))
    assert (await memory.run("The task", agent=agent)).status == "succeeded"
    assert "early-42" in model.asides[0].text
    last = model.requests[-1].text
    assert "A summary." in last and "The task" in last and "early-42" not in last


@pytest.mark.slow
async def test_a_megabyte_prompt(model, memory, agent):
    prompt = "word " * 220_000
    model.script(Reply("Read."), Failure(400, "This model's maximum context length is 8192 tokens"))
    assert (await memory.run(prompt, agent=agent)).status == "succeeded"
    assert prompt in model.requests[0].text
    assert (await memory.run(prompt, agent=agent)).error.kind == "context_full"


async def test_a_long_prompt_that_the_server_took_is_not_summed_up(model, memory):
    model.script(Reply(calls=[bash(":")], input_tokens=260_000), Reply("Done."))
    assert (await memory.run("Go", agent=builtin("anthropic/scripted"))).status == "succeeded"
    assert model.asides == []


async def test_resume_and_fork_even_with_another_model(model, memory):
    model.script(Reply("first-answer"), Reply("forked-answer"), Reply("resumed-answer"))
    first = await memory.run("first-question", agent=builtin("anthropic/scripted"))
    forked = await memory.run("fork", agent=builtin("openai/scripted"), resume=first.run_id, fork=True)
    resumed = await memory.run("resume", resume=first.run_id)
    assert first.session_id == resumed.session_id != forked.session_id
    assert all("first-answer" in request.text for request in model.requests[1:])
    assert "forked-answer" not in model.requests[2].text
    assert forked.notices == resumed.notices == []


async def test_a_sandbox_fork_takes_the_conversation_along(model, memory):
    model.script(Reply("first-answer"), Reply("Again."))
    first = await memory.run("Go")
    async with await memory.fork(session_id=first.session_id) as fork:
        assert (await (await fork.forked_session()).run("Go on")).notices == []
    assert "first-answer" in model.requests[1].text


async def test_a_session_outlives_its_sandbox_and_everyone_is_told(client, model):
    model.script(Reply("first-answer", [bash("touch /kept")]), Reply("Done."), Reply("I see."))
    first = await client.run("Go")
    second = await client.run_wait(
        run_id=(await client.run_start(session_id=first.session_id, prompt="On")).run_id
    )
    assert "are not here" in second.notices[0]
    assert "are not here" in model.requests[2].text and "first-answer" in model.requests[2].text
    assert not {first.sandbox_id, second.sandbox_id} & {each.sandbox_id for each in await client.sandboxes()}


async def test_a_cancelled_session_can_be_continued(model, memory):
    model.script(Reply(calls=[bash("sleep 600")]), Reply("Back."))
    run = await memory.start_run("Go")
    await until(run, "tool.call")
    with pytest.raises(errors.SandboxBusy, match="has a run under way"):
        await memory.run("Meanwhile", session_id=run.info.session_id)
    assert (await run.cancel()).status == "cancelled"
    assert (await memory.run("Go on", resume=run.id)).stdout == "Back."
    assert [block["type"] for block in model.requests[1].messages[-1]["content"]] == ["tool_result", "text"]


async def test_runs_side_by_side_are_told_that_their_patches_overlap(model, memory):
    model.script(Reply("Hm", hangs=True), Reply("Done."))
    slow = await memory.start_run("Go")
    await until(slow, "text")
    quick = await memory.run("Meanwhile")
    assert quick.notices == (await slow.cancel()).notices
    assert "Another run" in quick.notices[0]


async def test_structured_output_is_retried_in_the_conversation(model, memory):
    model.script(Reply("<plan>oops</plan>"), Reply("<plan>\n```json\n[1, 2]\n```\n</plan>"))
    result = await memory.run("Plan", output={"tag": "plan", "schema": {"type": "array"}})
    assert result.output == [1, 2]
    assert "oops" in model.requests[1].text and "not JSON" in model.requests[1].text


async def test_the_policy_limits_where_the_key_goes_and_what_is_read(new_daemon, model, tmp_path):
    config = (
        f'[policy]\nmodel_urls = ["{model.url}"]\nrepository_roots = ["{tmp_path}/ok"]\nagent_files = false'
    )
    (tmp_path / "prompt.md").write_text("Go")
    async with new_daemon(env={"ANTHROPIC_API_KEY": KEY}, config=config).start().connect() as client:
        with pytest.raises(errors.Forbidden, match="model_urls"):
            await client.run("Go", agent=builtin(base_url=f"{model.url}/other"))
        with pytest.raises(errors.Forbidden, match="repository_roots"):
            await client.run(prompt_file=tmp_path / "prompt.md", agent=builtin(base_url=model.url))
        with pytest.raises(errors.Forbidden, match="agent_files"):
            await client.run("Go", agent={"kind": "codex", "login": True}, sandbox="local", cwd=tmp_path)
        with pytest.raises(errors.AgentUnavailable, match="OPENAI_API_KEY"):
            await client.run("Go", agent=builtin("openai/scripted", base_url=model.url))
    assert model.requests == []
