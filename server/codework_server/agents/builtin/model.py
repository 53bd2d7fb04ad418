"""What the built-in agent needs of a model. A server's answer is checked like any other input."""

from __future__ import annotations

import asyncio
import codecs
import importlib
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any, Protocol

import msgspec

from codework_protocol.events import Usage

from ..conversations import Message, Preamble
from ..failures import RunFailure
from .choice import Choice
from .network import WatchedStream
from .offers import Offer, describe, name_some, read_offers
from .refusals import BrokenReply, ContextFull, ModelNotFound, Unreachable, error_in_stream, refusal

_LISTING_SECONDS = 10


class Reply(msgspec.Struct):
    message: Message
    usage: Usage
    cut_off: bool
    """It reached the limit of output tokens."""


class Assembly(Protocol):
    """Builds a reply from the events of its stream."""

    def add(self, event: dict[str, Any], /) -> str:
        """Returns the text that the event adds."""

    def reply(self) -> Reply: ...


class Model(ABC):
    """The two SDKs have one shape. Their own retries are off: they would wait out an hour in silence."""

    listing = "/models"
    cuts_silently = False
    """A server with this API may drop part of a prompt that is too long."""

    def __init__(self, choice: Choice, sdk: ModuleType, client: Any, create: Callable[..., Any]) -> None:
        self.choice, self._sdk, self._client, self._create = choice, sdk, client, create
        self.offer = Offer(choice.name)

    async def look_up(self) -> None:
        """Learns the model's sizes."""
        self.offer = describe(self.choice.name, await self._offers())

    async def _offers(self) -> list[Offer]:
        """Empty if the server does not list its models, which many proxies do not."""
        try:
            async with asyncio.timeout(_LISTING_SECONDS):
                return read_offers(await self._client.get(self.listing, cast_to=bytes))
        except (self._sdk.APIError, TimeoutError):
            return []

    @abstractmethod
    def request(self, preamble: Preamble, messages: Sequence[Message]) -> dict[str, Any]: ...

    @abstractmethod
    def assembly(self) -> Assembly: ...

    async def reply(
        self, preamble: Preamble, messages: Sequence[Message], on_text: Callable[[str], None]
    ) -> Reply:
        """`on_text` gets the text as it streams, and "" for any other sign of life."""
        try:
            stream = await self._create(**self.request(preamble, messages))
        except self._sdk.APIStatusError as error:
            response = error.response
            refused = refusal(error.status_code, response.text, response.headers, self.choice.keys)
            if isinstance(refused, ModelNotFound):
                refused.error.message += name_some(await self._offers(), self.choice.name)
            raise refused from None
        except self._sdk.APIConnectionError as error:
            why = str(error.__cause__ or "") or error
            raise Unreachable("agent_failed", f"Cannot reach {self._server()}: {why}") from None
        stream.response.stream = WatchedStream(stream.response.stream, lambda: on_text(""))
        try:
            async with stream:
                return await self._read(stream, on_text)
        except (RunFailure, ContextFull):
            raise
        except Exception as error:  # An SDK passes on whatever its HTTP library raises here.
            if isinstance(error, self._sdk.APIError) and error.body:
                raise error_in_stream(error.body) from None
            raise BrokenReply(str(error) or type(error).__name__) from None

    async def _read(self, stream: Any, on_text: Callable[[str], None]) -> Reply:
        assembly, empty = self.assembly(), True
        # A server that counts in UTF-16 may split a character between two events.
        characters = codecs.getincrementaldecoder("utf-16-le")("replace")
        async for event in stream:
            empty = False
            on_text(characters.decode(_code_units(assembly.add(event.to_dict(warnings=False)))))
        if empty and "event-stream" not in (kind := stream.response.headers.get("content-type", "nothing")):
            raise RunFailure(
                "agent_failed", f"Got {kind}, not a stream of events, from {self._server()}. Check `baseUrl`."
            )
        reply = assembly.reply()
        reply.message.api, reply.message.model = self.choice.api, self.choice.name
        text = json.dumps(msgspec.to_builtins(reply), ensure_ascii=False)
        return msgspec.json.decode(_code_units(text).decode("utf-16-le", "replace"), type=Reply, strict=False)

    def _server(self) -> str:
        """Without any password in its address."""
        url = self._client.base_url
        return f"the model server at {url.scheme}://{url.netloc.decode()}{url.path}".rstrip("/")

    async def close(self) -> None:
        await self._client.close()


def _code_units(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")


async def connect(choice: Choice) -> Model:
    """In a thread: an SDK takes a second to import, and its client reads certificates."""

    def make() -> Model:
        model: Model = importlib.import_module(f".{choice.api}_model", __package__).MODEL(choice)
        return model

    return await asyncio.to_thread(make)
