"""Makes a tool of a function: its signature is the schema, and its docstring the description."""

from __future__ import annotations

import asyncio
import inspect
import logging
import re
import threading
import typing
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, Protocol

import msgspec

from codework_protocol.errors import CodeworkError
from codework_protocol.mismatch import explain_mismatch
from codework_protocol.tools import ToolInfo, ToolResult

from .context import BlockingToolContext, ToolContext, ToolError
from .overflow import fit

_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")

log = logging.getLogger(__name__)


class Callee(Protocol):
    """What an agent needs of a tool."""

    @property
    def info(self) -> ToolInfo: ...

    async def call(self, context: ToolContext, arguments: Any) -> ToolResult: ...


class Tool:
    def __init__(self, function: Callable[..., Any], name: str, source: str) -> None:
        """Raises if the function cannot be a tool."""
        if not _NAME.fullmatch(name):
            raise ValueError(f"{name!r} cannot name a tool: use up to 64 letters, digits, _ and -")
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError("it yields, and a tool must return its result")
        self._function = function
        self._context_name, fields = _parameters(function)
        self._arguments = msgspec.defstruct("Arguments", fields, kw_only=True, forbid_unknown_fields=True)
        description = inspect.getdoc(function) or name
        self.info = ToolInfo(
            name=name, description=description, input_schema=_schema(self._arguments), source=source
        )

    async def call(self, context: ToolContext, arguments: Any) -> ToolResult:
        """A failure is a result, so that the model can mend it."""
        try:
            values = msgspec.structs.asdict(msgspec.convert(arguments, self._arguments))
        except msgspec.ValidationError as error:
            why = explain_mismatch(error, self._arguments)
            return ToolResult(text=f"Invalid arguments for {self.info.name}: {why}", is_error=True)
        try:
            returned = await self._invoke(context, values)
            if isinstance(returned, ToolResult):
                return returned
            text, failed = _as_text(returned), False
        except (ToolError, CodeworkError) as error:
            text, failed = str(error), True
        except BaseException as error:  # Even a plugin's KeyboardInterrupt must not end the daemon.
            if _is_callers_own(error):
                raise
            log.info("the tool %s raised %s", self.info.name, type(error).__name__)
            text, failed = f"{self.info.name} failed: {type(error).__name__}: {error}", True
        return ToolResult(text=await fit(context.handle, text), is_error=failed)

    async def _invoke(self, context: ToolContext, values: dict[str, Any]) -> Any:
        def given(to_pass: object) -> dict[str, Any]:
            return {**values, self._context_name: to_pass} if self._context_name else values

        # A decorator may hide an `async def` in a plain function.
        if any(map(inspect.iscoroutinefunction, (self._function, inspect.unwrap(self._function)))):
            returned = self._function(**given(context))
            return await returned if inspect.isawaitable(returned) else returned
        blocking = BlockingToolContext(context)
        try:
            return await in_own_thread(lambda: self._function(**given(blocking)))
        finally:
            blocking.revoke()


def _is_callers_own(error: BaseException) -> bool:
    """A tool that awaits a cancelled task raises `CancelledError` too, though nobody stopped the call."""
    task = asyncio.current_task()
    stopped = isinstance(error, asyncio.CancelledError) and task is not None and task.cancelling() > 0
    return stopped or isinstance(error, GeneratorExit)


async def in_own_thread(function: Callable[[], Any]) -> Any:
    """For a plugin's code: if it hangs, it holds up neither the loop's pool nor the daemon's exit."""
    outcome: Future[Any] = Future()

    def run() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(function())
            except BaseException as error:
                passable = isinstance(error, Exception) and not isinstance(error, StopIteration)
                outcome.set_exception(error if passable else RuntimeError(repr(error)))

    threading.Thread(target=run, name="plugin", daemon=True).start()
    return await asyncio.wrap_future(outcome)


def _parameters(function: Callable[..., Any]) -> tuple[str | None, list[Any]]:
    """The name of the one that takes the context, and the others as the fields of a struct."""
    hints = typing.get_type_hints(function, include_extras=True)
    context_name, fields = None, []
    for name, parameter in inspect.signature(function).parameters.items():
        hint = hints.get(name)
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise TypeError(f"the parameter `{parameter}` cannot be passed by name")
        is_context = any(
            each in (ToolContext, BlockingToolContext) for each in (hint, *typing.get_args(hint))
        )
        if is_context or (hint is None and name in ("context", "ctx")):
            context_name = name
        elif hint is None:
            raise TypeError(f"the parameter `{name}` has no type")
        else:
            fields.append((name, _described(hint), _default(parameter)))
    return context_name, fields


def _default(parameter: inspect.Parameter) -> Any:
    if isinstance(parameter.default, list | dict | set) and parameter.default:
        return msgspec.field(default_factory=parameter.default.copy)
    return msgspec.NODEFAULT if parameter.default is parameter.empty else parameter.default


def _described(hint: Any) -> Any:
    """The text in `Annotated[int, "text"]` describes the argument."""
    texts = [extra for extra in getattr(hint, "__metadata__", ()) if isinstance(extra, str)]
    return typing.Annotated[hint, msgspec.Meta(description=texts[0])] if texts else hint


def _schema(arguments: type) -> dict[str, Any]:
    _, definitions = msgspec.json.schema_components([arguments])
    schema = definitions.pop("Arguments")
    del schema["title"]
    return {**schema, "$defs": definitions} if definitions else schema


def _as_text(returned: Any) -> str:
    if returned is None:
        return "Done."
    if isinstance(returned, bytes):
        return returned.decode(errors="replace")
    return returned if isinstance(returned, str) else msgspec.json.encode(returned, enc_hook=str).decode()
