"""The built-in agent against servers that are only roughly compatible, or that fail in mid-reply."""

import pytest

from codework_client import builtin, errors
from codework_server.agents.builtin.chat_stream import ChatAssembly
from codework_server.agents.builtin.refusals import ContextFull, error_in_stream, refusal

from .model import KEY, Failure, Raw, Reply, bash
from .steps import DONE, events_of, until

ANTHROPIC, OPENAI = builtin("anthropic/scripted"), builtin("openai/scripted")


def chunk(finish=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def calling(arguments, call_id="call_0"):
    call = {"index": 0, "id": call_id, "function": {"name": "bash", "arguments": arguments}}
    return Raw([chunk("tool_calls", tool_calls=[call])])


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (Raw([chunk(content="a\ud83d"), chunk("stop", content="\ude00b")]), "a😀b"),
        (Raw([chunk("stop", content="a\ude00b")]), "a\ufffdb"),
        (Raw([chunk("stop", content=[{"type": "thinking"}, {"type": "text", "text": "hi"}])]), "hi"),
        (Raw([chunk("error", content="Hal")]), "Hal\nAgain."),
        (Raw([{**chunk("stop"), "usage": {"completion_tokens": [1]}}]), "Again."),
    ],
)
@pytest.mark.slow
async def test_odd_text(model, memory, answer, said):
    model.script(answer, Reply("Again."))
    assert (await memory.run("Go", agent=OPENAI, check=True)).stdout == said


@pytest.mark.parametrize(
    ("answer", "output"),
    [
        (calling('{"command": "echo a\necho b"}'), "a\nb\n"),
        (calling('{"command": "echo a"}', call_id=7), "a\n"),
        (calling('{"command": "echo \ud83d"}'), "\ufffd\n"),
        (calling('{"command": "echo \\ud83d"}'), "The arguments are not a JSON object. Send it again."),
    ],
)
async def test_odd_calls(client, model, memory, answer, output):
    model.script(answer, Reply("Done."))
    events = await events_of(client, await memory.run("Go", agent=OPENAI, check=True))
    assert [event.text for event in events if event.type == "tool.result"] == [output]


@pytest.mark.parametrize(
    ("agent", "answer", "kind", "named"),
    [
        (OPENAI, Raw([], "text/html"), "agent_failed", "Got text/html"),
        (OPENAI, Raw([{"error": {"message": "The context length is 8192"}}]), "context_full", "8192"),
        (ANTHROPIC, Failure(404, "model: scripted"), "agent_failed", "404: model: scripted\nCheck the model"),
        (ANTHROPIC, Failure(400, "max_tokens: 32000 > 8192"), "agent_failed", "maxOutputTokens"),
    ],
)
async def test_what_no_retry_mends_fails_at_once(model, memory, agent, answer, kind, named):
    model.script(answer)
    error = (await memory.run("Go", agent=agent)).error
    assert (error.kind, len(model.requests)) == (kind, 1) and named in error.message


async def test_thoughts_and_signatures_go_back_to_their_own_model_alone(model, memory):
    signature = {"google": {"thought_signature": "abc"}}
    signed = chunk(reasoning_content="Hm.", tool_calls=[{"index": 0, "extra_content": signature}])
    model.script(Raw([*calling('{"command": ":"}').events, signed]), Reply("Done."), Reply("Again."))
    first = await memory.run("Go", agent=OPENAI, check=True)
    await memory.run("More", agent=builtin("openai/other"), resume=first.run_id, check=True)
    own, other = (request.messages[2] for request in model.requests[1:])
    assert (own["reasoning_content"], own["tool_calls"][0]["extra_content"]) == ("Hm.", signature)
    assert "Hm." not in str(other) and "abc" not in str(other)


def test_a_rate_limit_in_the_stream_is_one():
    assert (
        error_in_stream({"error": {"type": "rate_limit_error", "message": "Slow"}}).error.kind == "rate_limit"
    )


def piece(arguments="", name=None, **fields):
    return chunk(tool_calls=[{"function": {"name": name, "arguments": arguments}, **fields}])


def assembled(*chunks):
    assembly = ChatAssembly()
    streamed = "".join(map(assembly.add, chunks))
    message = assembly.reply().message
    assert streamed == message.text
    return message


A, B = '{"command": "a"}', '{"command": "b"}'


@pytest.mark.parametrize(
    "pieces",
    [
        [piece(A, "bash", index=0, id="x"), piece(B, "bash", index=0, id="y")],
        [piece(A, "bash"), piece(B, "bash")],
        [piece({"command": "a"}, "bash", index=1), piece({"command": "b"}, "bash", index=2)],
        [piece("", "bash", index=0), piece(B, "bash", index=1), piece(A, "", index=0, id="late")],
        [piece(A[:4], "bash", index=0, id="x"), piece(A[4:], index=0, id="y"), piece(B, "bash", index=1)],
        [piece(A[:4], "bash", index=0), piece(A[4:], "bash", index=0), piece(B, "bash", index=1)],
        [piece(A, "bash", index=0, id="x"), piece(A, "bash", index=0, id="x"), piece(B, "bash", index=1)],
        [piece("{}", "bash", index=0), piece(A, index=0), piece(B, "bash", index=1)],
    ],
    ids=["one index", "no index", "objects", "late id", "new ids", "name again", "all again", "empty first"],
)
@pytest.mark.parametrize("end", [chunk("stop"), {"choices": [], "usage": {"prompt_tokens": 1}}])
def test_the_ways_to_stream_two_calls(pieces, end):
    calls = assembled(*pieces, end).calls
    assert [(call.name, call.arguments) for call in calls] == [("bash", A), ("bash", B)]
    assert len({call.id for call in calls} - {""}) == 2


def detail(**fields):
    return chunk(reasoning="Hm", reasoning_details=[{"type": "reasoning.text", "index": 0, **fields}])


@pytest.mark.parametrize(
    ("chunks", "sent"),
    [
        ([chunk(reasoning="H"), chunk(reasoning="m")], {"reasoning": "Hm"}),
        ([chunk(reasoning="Hm", reasoning_content="Hm")], {"reasoning_content": "Hm"}),
        (
            [detail(text="H", signature=None), detail(text="m"), detail(signature="s")],
            {"reasoning_details": [{"type": "reasoning.text", "index": 0, "text": "Hm", "signature": "s"}]},
        ),
        (
            [chunk(content="<thi"), chunk(content=f"nk>{DONE}</th"), chunk(content="ink>")],
            {"content": f"<think>{DONE}</think>Hi"},
        ),
    ],
)
async def test_the_ways_to_carry_thoughts(model, memory, chunks, sent):
    model.script(Raw([*chunks, chunk(content="Hi"), *calling('{"command": ":"}').events]), Reply())
    result = await memory.run("Go", agent=OPENAI, check=True)
    assert (result.stdout.strip(), result.completion_signal) == ("Hi", None)
    reply = model.requests[1].messages[2]
    assert reply == {"role": "assistant", "content": "Hi", "tool_calls": reply["tool_calls"], **sent}


@pytest.mark.parametrize(
    ("status", "words"),
    [
        (400, "The decoder prompt (length 9000) is longer than the maximum model length of 8192."),
        (400, "request (4476 tokens) exceeds the available context size (4096 tokens)"),
        (500, "Context size has been exceeded."),
        (400, "prompt too long; exceeded max context length by 12 tokens"),
        (400, "This model's maximum prompt length is 131072"),
        (400, "Input is too long for requested model."),
    ],
)
def test_the_words_for_a_full_context(status, words):
    assert isinstance(refusal(status, words, {}, []), ContextFull)


async def test_a_prompt_that_is_silently_cut_is_noticed_and_summed_up(model, memory):
    model.script(*[Reply(calls=[bash("seq 2000")], input_tokens=4096)] * 2, Reply("Done."))
    result = await memory.run("Go", agent=OPENAI, check=True)
    assert "about 4096 tokens" in result.notices[0] and len(model.asides) == 1


async def test_a_call_that_came_as_text_draws_a_notice(model, memory):
    model.script(Reply('<tool_call>\n{"name": "bash"}\n</tool_call>'))
    assert "did not run" in (await memory.run("Go", agent=OPENAI)).notices[0]


async def test_ids_that_only_their_own_server_takes_are_renamed(model, memory):
    model.script(*[calling("{}", each) for each in ("a", "a", "bash:0")], Reply("Done."), Reply("Again."))
    for agent in (OPENAI, ANTHROPIC):
        await memory.run("Go", agent=agent, session_id=memory.id, check=True)


@pytest.mark.slow
async def test_a_signal_in_a_reply_that_broke_off_does_not_count(model, memory):
    model.script(Reply(f"{DONE} is what I will say when", breaks=True), Reply("Not yet."))
    assert (await memory.run("Go", check=True)).completion_signal is None


async def test_an_empty_reply_draws_a_notice(model, memory):
    model.script(Reply())
    assert "empty reply" in (await memory.run("Go", check=True)).notices[0]


async def test_a_cancelled_call_is_answered_even_if_its_id_was_used_before(model, memory):
    model.script(calling('{"command": "echo a"}'), calling('{"command": "sleep 600"}'), Reply("Back."))
    run = await memory.start_run("Go", agent=OPENAI)
    await until(run, "tool.call", "sleep")
    await run.cancel()
    await memory.run("Go on", agent=OPENAI, resume=run.id, check=True)
    assert [each["role"] for each in model.requests[-1].messages[-3:]] == ["assistant", "tool", "user"]


async def test_a_key_is_trimmed_and_the_agents_own_chooses_the_model(model, memory):
    model.script(Reply("Done."))
    await memory.run("Go", agent=builtin(env={"OPENAI_API_KEY": f"own-{KEY}\r\n"}), check=True)
    assert model.requests[0].headers["authorization"] == f"Bearer own-{KEY}"
    with pytest.raises(errors.InvalidParams, match="OPENAI_API_KEY holds a character"):
        await memory.run("Go", agent=builtin(env={"OPENAI_API_KEY": f"“{KEY}”"}))
