"""What is read from a stream must not depend on how it is cut up, nor on a restart between two pieces."""

import itertools
import json

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from codework_protocol.runs import AgentSpec
from codework_server.agents.cli import spool
from codework_server.agents.cli.adapters.claude_code import ClaudeCode
from codework_server.agents.cli.adapters.gemini import Gemini
from codework_server.agents.failures import diagnose
from codework_server.agents.redaction import Redactor
from codework_server.agents.signals import SignalWatch
from codework_server.agents.state import AttemptState
from codework_server.sandboxes.interface import Output

CUTS = st.lists(st.integers(0, 400), max_size=12)


def pieces(whole, cuts):
    bounds = sorted({0, len(whole), *(cut % (len(whole) + 1) for cut in cuts)})
    return [whole[start:end] for start, end in itertools.pairwise(bounds)]


def stored(value):
    return msgspec.json.decode(msgspec.json.encode(value), type=type(value))


@pytest.mark.parametrize(
    ("prompt", "said", "heard"),
    [
        ("Say DONE when done.", "DONE", True),
        ("Say DONE when done.", "You told me: Say DONE when done.", False),
        ("Say DONE when done.", "Say DONE when done. " + "x" * 99 + "DONE", True),
        ("say DONE when done.", "I can now say DONE", True),
        ("At the end, print:\nDONE\nThanks.", "At the end, print:\nDONE\nThanks.", False),
        ("At the end, print:\nDONE\nThanks.", "All is well.\nDONE\n", True),
        ("DONE\nis the signal.", "DONE\nis the signal.", False),
        ("DONE\nis the signal.", "DONE\n", True),
        ("At the end, print:\nDONE\nThanks.", "> At the end,\n> print:\n> DONE\n> Thanks.", False),
        ("At the end, print:\nDONE\nThanks.", r'{"prompt": "At the end, print:\nDONE\nThanks."}', False),
        ("DONE\nis the signal.", "DONE" + "." * 200, True),
        ("Work.", "DON E", False),
    ],
)
@given(cuts=CUTS)
def test_a_signal_counts_unless_it_echoes_the_prompt(prompt, said, heard, cuts):
    watch, found = SignalWatch(["DONE"]), None
    watch.expect_echo_of(prompt)
    for piece in pieces(said, cuts):
        watch = stored(watch)
        found = found or watch.hear(piece)
    assert bool(found or watch.end_of_message()) == heard


@given(cuts=CUTS)
def test_a_secret_is_hidden_wherever_it_is_cut(cuts):
    redactor, shown, held = Redactor({"API_KEY": "sk-abcd-sk", "NAME": "sk-abcd", "PIN_KEY": "a"}), "", ""
    for piece in pieces("a sk-abcd-sk sk-abcd sk-sk-abcd-sk", cuts):
        safe = redactor.safe_length(held := held + piece)
        shown, held = shown + redactor.text(held[:safe]), held[safe:]
    assert shown + held == "a [redacted] sk-abcd sk-[redacted]"


@pytest.mark.parametrize(
    ("name", "value", "shown"),
    [
        ("GITHUB_PAT", "ghp_0123456789\n", "[redacted]\n"),
        ("DATABASE_URL", "postgres://me:p@ssword1@db/shop", "postgres://me:[redacted]@db/shop"),
        ("SSH_KEY_PATH", "/home/agent/id", "/home/agent/id"),
        ("GIT_CONFIG_KEY_0", "user.email", "user.email"),
    ],
)
def test_what_counts_as_a_secret(name, value, shown):
    assert Redactor({name: value}).text(value) == shown


def message(text):
    return json.dumps({"type": "message", "role": "assistant", "content": text}).encode() + b"\n"


def new_state():
    return AttemptState(key="k", watch=SignalWatch([]), after_seq=0, continuing=False)


@given(cuts=CUTS, restart=st.booleans())
def test_each_line_is_read_once(cuts, restart):
    whole = (
        message("é")
        + b"no json \xff\n\n"
        + message("cut \ud83d")
        + b'{"type":"tool_use"}\n'
        + message("z")[:-1]
    )
    adapter, state, events, position = Gemini(AgentSpec()), new_state(), [], 0
    reader = spool.SpoolReader(adapter, state)
    for piece in pieces(whole, cuts):
        position += len(piece)
        if restart:
            state = stored(state)
            reader, piece = spool.SpoolReader(adapter, state), whole[state.stdout_offset : position]
        events += reader.feed(Output("stdout", piece))
    events += reader.end()
    assert [event.type for event in events] == ["text", "stderr", "text", "notice", "text"]
    assert [event.text for event in events[::2]] == ["é", "cut ?", "z"]


def test_an_endless_line_is_skipped_with_a_notice(monkeypatch):
    monkeypatch.setattr(spool, "LONGEST_LINE", 100)
    reader = spool.SpoolReader(Gemini(AgentSpec()), new_state())
    data = [b"x" * 60, b"x" * 60, b"x" * 200, b"x\n" + message("after")]
    events = [event for piece in data for event in reader.feed(Output("stdout", piece))]
    assert [event.type for event in events] == ["notice", "text"]


@given(cuts=CUTS)
def test_claudes_total_adds_only_what_its_messages_did_not_report(cuts):
    part = {
        "type": "assistant",
        "message": {"id": "m", "content": [], "usage": {"input_tokens": 100, "output_tokens": 1}},
    }
    total = {"type": "result", "usage": {"input_tokens": 100, "output_tokens": 10}}
    whole = "".join(json.dumps(record) + "\n" for record in (part, part, total)).encode()
    reader = spool.SpoolReader(ClaudeCode(AgentSpec()), new_state())
    events = [event for piece in pieces(whole, cuts) for event in reader.feed(Output("stdout", piece))]
    assert [(event.usage.input_tokens, event.usage.output_tokens) for event in events] == [(100, 1), (0, 9)]


@pytest.mark.parametrize(
    ("message", "kind"),
    [
        ('429 {"type":"error"}', "rate_limit"),
        ("exceeded retry limit, last status: 429", "rate_limit"),
        ("You exceeded your current quota", "rate_limit"),
        ("  status: 401\n}", "authentication"),
        ("No API key found for anthropic.", "authentication"),
        ("TypeError\n    at run (main.js:429:401)", "agent_failed"),
        ("write: Disk quota exceeded", "agent_failed"),
    ],
)
def test_an_error_gets_its_kind_from_its_words(message, kind):
    assert diagnose(message).kind == kind
