"""What the gateway reads in a response, however that is cut into pieces: tokens, secrets and chunks."""

import base64
import json
from urllib.parse import quote

import pytest

from codework_protocol.events import Usage
from codework_server.gateway.chunks import remaining_chunks
from codework_server.gateway.counting import Count
from codework_server.gateway.swapping import Mask, MaskedWire, Swap

from .hosts import SECRET

ANTHROPIC = {"input_tokens": 70, "cache_read_input_tokens": 30, "cache_creation_input_tokens": 5}
CHAT = {"prompt_tokens": 100, "completion_tokens": 9, "prompt_tokens_details": {"cached_tokens": 30}}
RESPONSES = {"input_tokens": 100, "output_tokens": 9, "input_tokens_details": {"cached_tokens": 30}}
GEMINI = {
    "promptTokenCount": 100,
    "cachedContentTokenCount": 30,
    "candidatesTokenCount": 4,
    "thoughtsTokenCount": 5,
}


def stream(*events):
    return "".join(f"event: x\r\ndata: {json.dumps(each)}\r\n\r\n" for each in events) + "data: [DONE]\n\n"


@pytest.mark.parametrize("size", [1, 7, 10_000])
@pytest.mark.parametrize(
    ("path", "body", "written"),
    [
        (
            "/v1/messages?beta=true",
            stream(
                {"message": {"model": "m", "usage": {**ANTHROPIC, "output_tokens": 1}}},
                {"delta": {"text": '"usage": {"input_tokens": 999}'}},
                {"usage": {"output_tokens": 9, "input_tokens": None}},
            ),
            5,
        ),
        ("/v1/messages", json.dumps({"model": "m", "usage": {**ANTHROPIC, "output_tokens": 9}}, indent=1), 5),
        ("/v1/chat/completions", stream({"model": "m", "usage": None}, {"usage": CHAT}), 0),
        ("/v1//%72esponses/", stream({"response": {"model": "m", "usage": RESPONSES}}), 0),
        ("/v1beta/models/m:streamGenerateContent?alt=sse", stream([], {"usageMetadata": GEMINI}), 0),
        ("/v1beta/models/m:streamGenerateContent", json.dumps([{"usageMetadata": GEMINI}] * 2), 0),
    ],
    ids=["anthropic", "anthropic whole", "chat", "responses", "gemini", "gemini whole"],
)
def test_tokens(path, body, written, size):
    count = Count.of(path)
    for start in range(0, len(body), size):
        count.feed(body[start : start + size].encode())
    count.finish()
    expected = Usage(input_tokens=70, output_tokens=9, cache_read_tokens=30, cache_write_tokens=written)
    assert (count.model, count.usage) == ("m", expected)
    assert count.unreported() is None


def test_other_paths_are_no_model_calls():
    assert not any(
        map(Count.of, ["/v1/messages/count_tokens", "/v1/models", "/m:countTokens", "/a?/responses"])
    )


@pytest.mark.parametrize("size", [1, 5, 1000])
def test_no_usual_spelling_of_a_secret_comes_back(size):
    encoded = [base64.b64encode(b"x" * lead + SECRET.encode()).decode() for lead in range(3)]
    text = " ".join(
        [SECRET, quote(SECRET, safe=""), SECRET.replace("/", "\\/"), *encoded, "real-se"]
    ).encode()
    mask = Mask(Swap({"placeholder": SECRET}).forms)
    shown = b"".join(mask.feed(text[at : at + size]) for at in range(0, len(text), size)) + mask.rest()
    *hidden, last = shown.split()
    assert (len(shown), last) == (len(text), b"real-se")
    assert all(len(each.replace(b"*", b"")) <= 6 for each in hidden), shown


class Pieces:
    def __init__(self, data, size):
        self._pieces = (data[at : at + size] for at in range(0, len(data), size))

    async def read(self):
        return next(self._pieces, b"")


async def test_a_secret_is_masked_across_the_reads_of_a_websocket(monkeypatch):
    monkeypatch.setattr("codework_server.gateway.swapping.HOLD_SECONDS", None)
    wire, shown = MaskedWire(Pieces(f"a {SECRET} real".encode(), 5), Mask([SECRET.encode()])), b""
    while data := await wire.read():
        shown += data
    assert shown.decode() == f"a {'*' * len(SECRET)} real"


async def test_chunks_are_whole_or_plainly_broken():
    async def read(data, size):
        return b"".join([piece async for piece in remaining_chunks(Pieces(data, size))])

    body = b"\r\n5\r\n\r\n0\r\n\r\n1A ;name=value\r\n" + b"x" * 26 + b"\r\n1\r\ny\r\n0\r\n"
    for size in range(1, len(body) + 1):
        assert await read(body + b"Trailer: a\r\n\r\n", size) == b"\r\n0\r\n" + b"x" * 26 + b"y"
        for broken in (body[: size - 1], body.replace(b"1A", b"19")):
            with pytest.raises(ConnectionResetError):
                await read(broken, size)
