"""Answers one message, on any transport.

The envelope is checked and batches are split here, because jsonrpcserver's own entry point departs
from the specification there. Each request is then dispatched by jsonrpcserver.
"""

from __future__ import annotations

import asyncio
import errno
import inspect
import logging
import time
import warnings
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import msgspec

from codework_protocol import errors
from codework_protocol.errors import CodeworkError
from codework_protocol.method import Method
from codework_protocol.methods import METHODS
from codework_protocol.mismatch import explain_mismatch
from codework_protocol.server import ServerLimits

from ..in_flight import RETRY_AFTER_MS, SMALL, Budget, Claim, Room, current_room, make_room
from ..users.guard import Guard
from . import envelope
from .call import Call, Handler
from .counters import Counters

with warnings.catch_warnings():
    warnings.simplefilter("ignore", DeprecationWarning)
    from jsonrpcserver import Error, Success
    from jsonrpcserver.async_dispatcher import dispatch_request
    from jsonrpcserver.dispatcher import create_request
    from oslash.either import Left

log = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self, limits: ServerLimits, guard: Guard) -> None:
        self.limits, self.guard = limits, guard
        self.counters = Counters()
        self.budget = Budget(limits.in_flight_bytes)
        self.accepting = True
        self.methods: dict[str, Callable[..., Awaitable[Any]]] = {}
        """jsonrpcserver's method table."""

    def add(self, method: Method[Any, Any], handler: Handler[Any, Any]) -> None:
        async def invoke(call: Call, /, *positional: Any, **named: Any) -> Any:
            started, outcome = time.perf_counter(), "cancelled"
            self.counters.in_flight += 1
            try:
                if not method.relieving:
                    self._check_capacity()
                    if self.budget.used > self.budget.total:
                        await make_room(0)
                result = await self.guard.call(
                    call.principal, method, _convert(method, positional, named), partial(handler, call)
                )
                outcome = "ok"
                return Success(result)
            except Exception as failure:
                error = _explain(method.name, failure)
                # Its frames would keep what the call held until the next full collection.
                failure.__traceback__ = failure.__context__ = None
                outcome = error.kind
                return Error(error.code, error.message, error)
            finally:
                self.counters.finished(method.name, outcome, time.perf_counter() - started)

        # jsonrpcserver asks for the signature at every call.
        invoke.__signature__ = inspect.signature(invoke)  # type: ignore[attr-defined]
        self.methods[method.name] = invoke

    def _check_capacity(self) -> None:
        if not self.accepting:
            raise errors.Overloaded("The daemon is shutting down. Retry when it is back.")
        if self.counters.in_flight > self.limits.concurrent_calls:
            raise errors.Overloaded(
                f"The daemon is at its limit `concurrentCalls`, {self.limits.concurrent_calls}. Retry soon.",
                limit="concurrentCalls",
                retryAfterMs=RETRY_AFTER_MS,
            )

    async def answer(self, message: Any, call: Call, claim: Claim) -> envelope.Message | None:
        """Of a decoded message. Returns None if it held only notifications."""
        if type(message) is not list:
            return await self._answer_one(message, call, claim)
        writing = asyncio.Lock()
        tasks = [asyncio.create_task(self._answer_one(each, call, claim, writing)) for each in message]
        try:
            answers = await asyncio.gather(*tasks)
        except asyncio.CancelledError:
            await asyncio.wait(tasks)  # They use the claim, which the caller is about to close.
            raise
        tasks.clear()
        return await envelope.joined(answers)

    async def _answer_one(
        self, request: Any, call: Call, claim: Claim, writing: asyncio.Lock | None = None
    ) -> envelope.Message | None:
        """The members of a batch take turns at `writing`, so that each sees what room the others left."""
        if fault := envelope.fault(request):
            return envelope.failure(
                envelope.id_of(request), errors.InvalidRequest(f"Invalid Request: {fault}.")
            )
        room, answer = Room(claim), None
        current_room.set(room)
        try:
            result = await self._result(request, call)
            if "id" not in request:
                return None
            if writing is None:
                answer = await _write(request, result, room)
            else:
                async with writing:
                    answer = await _write(request, result, room)
            return answer
        finally:
            room.close(len(answer or b""))

    async def _result(self, request: dict[str, Any], call: Call) -> Any:
        connection = call.connection if "id" in request else None
        if connection is not None:
            connection.begin(request["id"])
        try:
            return await self._dispatch(request, call)
        except asyncio.CancelledError:
            if connection is None or not connection.was_cancelled():
                raise
            return errors.RequestCancelled("The request was cancelled.")
        finally:
            if connection is not None:
                connection.end(request["id"])

    async def _dispatch(self, request: dict[str, Any], call: Call) -> Any:
        _, outcome = await dispatch_request(self.methods, call, create_request(request))
        if not isinstance(outcome, Left):
            return outcome._value.result
        refusal = outcome._error
        if isinstance(refusal.data, CodeworkError):
            return refusal.data
        if refusal.code == errors.MethodNotFound.code:
            name = request["method"][:100]
            return errors.MethodNotFound(f"Method not found: {name!r}. `rpc.discover` lists the methods.")
        return errors.InvalidParams(f"Invalid params: {refusal.data}.")


async def _write(request: dict[str, Any], result: Any, room: Room) -> envelope.Message:
    request_id = request["id"]
    if isinstance(result, CodeworkError):
        return envelope.failure(request_id, result)
    try:
        answer = await envelope.success(request_id, result, room.grow)
        if len(answer) > SMALL:
            room.grow(len(answer))
        return answer
    except errors.Overloaded as refusal:
        if request["method"] in METHODS and METHODS[request["method"]].repeatable:
            return envelope.failure(request_id, refusal)
        dropped = errors.LimitExceeded(
            "The call was carried out, but the batch's answers are larger than the limit `inFlightBytes`, "
            "so this one was dropped. Send calls with large answers one by one.",
            limit="inFlightBytes",
            carriedOut=True,
        )
        return envelope.failure(request_id, dropped)


def _convert(method: Method[Any, Any], positional: tuple[Any, ...], named: dict[str, Any]) -> Any:
    if positional:
        raise errors.InvalidParams("Invalid params: give them by name, in an object.")
    try:
        return msgspec.convert(named, method.params)
    except msgspec.ValidationError as error:
        raise errors.InvalidParams(f"Invalid params: {explain_mismatch(error, method.params)}.") from None


def _explain(name: str, failure: Exception) -> CodeworkError:
    if isinstance(failure, CodeworkError):
        return failure
    if isinstance(failure, OSError) and failure.errno in (errno.ENOSPC, errno.EDQUOT):
        disk = f"The disk of {str(failure.filename)!r}" if failure.filename else "A disk of the daemon's"
        return errors.StorageFailed(f"{disk} is full. Free some space and try again.")
    log.error("%s failed", name, exc_info=failure)
    return errors.InternalError("Internal error. The daemon's log has the details.")
