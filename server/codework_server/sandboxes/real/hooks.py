"""The hooks of a create, whose output streams as events."""

from __future__ import annotations

import codecs
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path

from codework_protocol.errors import Forbidden, HookFailed, InvalidParams
from codework_protocol.events import Event
from codework_protocol.sandboxes import Hook, Hooks, HostHooks, SandboxHooks

from ...config import Policy
from ...tasks import all_of
from ..driver import Spec
from ..interface import ExecOutcome, ExecRequest, StreamName
from .host_hooks import run_on_host

SHOWN_CHARACTERS = 8000
RunHook = Callable[[Hook, ExecRequest], Awaitable[ExecOutcome]]
Caching = Callable[[Callable[[], Awaitable[None]]], Awaitable[None]]
"""Is given the step that runs the sandbox's hooks, and may skip it."""


class HookPlan:
    def __init__(self, spec: Spec, policy: Policy) -> None:
        hooks = spec.params.hooks or Hooks()
        self._spec = spec
        self._host = hooks.host or HostHooks()
        self.inside = (hooks.sandbox or SandboxHooks()).on_sandbox_ready
        self.on_host = [*self._host.on_worktree_ready, *self._host.on_sandbox_ready]
        if self.on_host and not policy.host_hooks:
            raise Forbidden("The policy in config.toml allows no hooks on the host (`host_hooks = false`).")
        if any(hook.sudo for hook in self.on_host):
            raise InvalidParams("`sudo` is only for a hook in the sandbox.")

    async def worktree_ready(self, folder: Path) -> None:
        await self._run_on_host("host.onWorktreeReady", self._host.on_worktree_ready, folder)

    async def sandbox_ready(self, folder: Path, run_inside: RunHook, caching: Caching | None) -> None:
        """The host's hooks run beside the sandbox's. The first failure stops the rest."""
        on_host = partial(self._run_on_host, "host.onSandboxReady", self._host.on_sandbox_ready, folder)
        inside = partial(self._run, "sandbox.onSandboxReady", self.inside, run_inside)
        if caching:
            # In turn, or what the host's hooks write would be cached too.
            await caching(inside)
            await on_host()
        else:
            await all_of(on_host(), inside())

    async def _run_on_host(self, point: str, hooks: Sequence[Hook], folder: Path) -> None:
        async def run(_: Hook, request: ExecRequest) -> ExecOutcome:
            return await run_on_host(request, folder, self._spec.key)

        await self._run(point, hooks, run)

    async def _run(self, point: str, hooks: Sequence[Hook], run: RunHook) -> None:
        for hook in hooks:
            transcript = Transcript(point, self._spec.emit)
            request = ExecRequest(
                command=hook.command, timeout=hook.timeout_ms / 1000, on_output=transcript.add
            )
            outcome = await run(hook, request)
            if outcome.exit_code:
                what = f"failed with status {outcome.exit_code}"
                if outcome.timed_out:
                    what = f"timed out after {hook.timeout_ms} ms (raise its `timeoutMs`)"
                raise HookFailed(
                    f"The {point} hook `{hook.command[:200]}` {what}.\n{transcript.tail}".rstrip(),
                    hook=point,
                    exitCode=outcome.exit_code,
                    timedOut=outcome.timed_out,
                    output=transcript.tail,
                )


class Transcript:
    def __init__(self, point: str, emit: Callable[[Event], None]) -> None:
        self._point = point
        self._emit = emit
        self._decoders = {
            name: codecs.getincrementaldecoder("utf-8")("replace") for name in ("stdout", "stderr")
        }
        self.tail = ""

    async def add(self, stream: StreamName, data: bytes) -> None:
        if text := self._decoders[stream].decode(data):
            self.tail = (self.tail + text)[-SHOWN_CHARACTERS:]
            self._emit(Event(type="hook.output", name=self._point, stream=stream, text=text))
