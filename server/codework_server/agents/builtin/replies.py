"""Gets the model's next reply: streams it, and mends a conversation that the server will not take."""

from __future__ import annotations

import asyncio
from functools import partial

from msgspec.structs import replace

from codework_protocol.events import Event

from ..conversations import Message, Preamble
from ..events import notice, used
from ..failures import RunFailure
from ..interface import Attempt
from . import compaction
from .model import Model, Reply
from .refusals import ContextFull, HistoryRefused, PassingFailure
from .retries import Retries

_FLUSH_SECONDS = 0.05


class Replies:
    def __init__(
        self, attempt: Attempt, model: Model, preamble: Preamble, retries: Retries, context_tokens: int | None
    ) -> None:
        self._attempt, self._conversation, self._model = attempt, attempt.conversation, model
        self.preamble = preamble
        """As it is now. The conversation keeps the one that it began with for as long as it can."""
        self.takes_images = model.offer.takes_images
        self._ask = partial(retries.ask, attempt)
        self._window = compaction.Window(context_tokens or model.offer.context_tokens)

    async def add_next(self) -> None:
        """The caller records its usage."""
        if self._window.is_full(self._conversation.messages):
            await self._compact()
        reply = await self._accepted()
        if self._model.cuts_silently and self._window.shrink_if_cut(self._conversation.messages, reply.usage):
            await self._attempt.remark(
                f"The model server seems to cut the prompt at about {self._window.tokens} tokens, so the "
                "model missed part of it. Give it a larger context: for Ollama, set OLLAMA_CONTEXT_LENGTH."
            )
        await self._conversation.add(replace(reply.message, usage=reply.usage, cut_off=reply.cut_off))
        self._window.measure(self._conversation.messages, reply.usage)

    async def _accepted(self) -> Reply:
        while True:  # Each cure leaves nothing for itself to do a second time.
            messages = self._conversation.messages
            try:
                return await self._ask(self._stream)
            except ContextFull as error:
                if len(messages) == 1:
                    raise RunFailure("context_full", f"The prompt does not fit the model: {error}") from None
                await self._compact()
            except HistoryRefused as error:
                if not any(each.blocks or each.images for each in messages):
                    raise
                await self._attempt.record(notice(f"Going on without earlier thoughts and images. {error}"))
                await self._conversation.simplify(self.preamble)

    async def _stream(self) -> Reply:
        """Text is recorded a few tokens at a time, not one by one."""
        pieces: list[str] = []
        preamble = self._conversation.header.preamble or self.preamble
        asking = asyncio.create_task(self._model.reply(preamble, self._conversation.messages, pieces.append))
        try:
            with self._attempt.void_on(PassingFailure, ContextFull):
                while pieces or not asking.done():
                    await asyncio.wait([asking], timeout=_FLUSH_SECONDS)
                    if pieces:
                        self._attempt.alive()
                    text = "".join(pieces)
                    pieces.clear()
                    if text:
                        await self._attempt.record(Event(type="text", text=text))
                return asking.result()
        finally:
            asking.cancel()
            await asyncio.gather(asking, return_exceptions=True)

    async def _compact(self) -> None:
        messages, room = self._conversation.messages, self._window.tokens
        most = min(room * compaction.CHARACTERS_PER_TOKEN, compaction.size(messages)) // 2
        await self._attempt.record(notice("The model's context is full, so the conversation is summed up."))
        request = (
            Preamble(compaction.SYSTEM, []),
            [Message("user", compaction.record(messages, max(most, 2000)))],
        )
        try:
            reply = await self._ask(partial(self._model.reply, *request, lambda _: self._attempt.alive()))
            await self._attempt.record(used(reply.usage, self._model.choice.name))
            summary = reply.message.text
        except ContextFull:
            summary = ""
        summary = summary or compaction.record(messages, most // 4)
        told = "\n\n".join(map(self._attempt.person.wording, self._attempt.state.turn.told))
        await self._conversation.begin_again(
            compaction.fresh_start(summary, self._attempt.prompt, told, room), self.preamble
        )
        self._window.empty()
