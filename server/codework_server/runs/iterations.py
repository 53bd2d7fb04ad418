"""The run loop: give the prompt to the agent until it says that it is done.

Each step leaves `Progress` saying what comes next, so the loop can be entered again after a crash.
"""

from __future__ import annotations

import asyncio
import contextlib
import secrets
import time

from codework_protocol.errors import StorageFailed
from codework_protocol.events import Event
from codework_protocol.runs import Iteration, OutputSpec, RunError

from .. import prompts
from ..agents.conversations import Conversation
from ..agents.events import notice
from ..agents.failures import RunFailure
from ..agents.person import Person
from ..agents.signals import SignalWatch
from ..agents.state import AttemptState
from ..merges.checks import run_check
from ..sandboxes.service.handle import SandboxHandle
from . import structured_output
from .attempt import SupervisedAttempt
from .metering import Metering
from .run import Run

FIRST_RATE_LIMIT_WAIT = 15
LONGEST_RATE_LIMIT_WAIT = 600
"""When the server does not say how long, the wait doubles between these two."""

MOVED = (
    "The sandbox in which this conversation began is gone or elsewhere, and this is a new one. The files "
    "from earlier in the conversation are not here, unless they were committed to this branch or copied in."
)
_FIX = "Fix the cause, and do not weaken the check."
_PAUSED = (
    "You were stopped to be given a message, and whatever you ran in the background was stopped too. "
    "Go on with the task, in the light of the message."
)
_GO_ON = "You were interrupted by a rate limit. Go on with the task from where you stopped."


class Iterations:
    def __init__(
        self,
        run: Run,
        handle: SandboxHandle,
        conversation: Conversation,
        metering: Metering | None,
        person: Person,
    ) -> None:
        self._metering = metering
        self._person, self._inbox = person, run.inbox
        self._journal, self._agent, self._meter = run.journal, run.agent, run.meter
        self._handle, self._conversation = handle, conversation
        self._template, self._params = run.request.template, run.params
        self._info, self._progress = run.info, run.progress

    async def run(self) -> None:
        while self._progress.attempt is not None or not self._is_last():
            if self._progress.attempt is None:
                await self._begin()
            while await self._needs_another(await self._attempt()):
                pass
            await self._end()

    async def stop(self) -> None:
        """Ends the iteration that a failure or a cancel cut short."""
        if (state := self._progress.attempt) is not None:
            attempt = self._new_attempt(state)
            try:
                await self._agent.finish(attempt)
            finally:
                # What cannot be stored now goes with the next batch, and the commits still count.
                with contextlib.suppress(StorageFailed):
                    await attempt.end()
                await self._end()

    def _is_last(self) -> bool:
        return bool(self._info.completion_signal) or len(self._info.iterations) >= self._params.max_iterations

    async def _begin(self) -> None:
        self._meter.check()
        self._info.iterations.append(Iteration(number=len(self._info.iterations) + 1))
        await self._plan(Event(type="iteration.started"), self._progress.continuing)

    async def _plan(self, why: Event, continuing: bool, followup: str | None = None, wait: float = 0) -> None:
        signals = self._params.completion_signal
        self._progress.attempt = AttemptState(
            key=secrets.token_hex(8),
            watch=SignalWatch([signals] if isinstance(signals, str) else signals),
            after_seq=self._progress.last_seq,
            speech_start=self._progress.speech_bytes,
            continuing=continuing,
            followup=followup,
            carried=list(self._person.unread()),
            not_before=time.time() + wait,
        )
        await self._journal.record(why)

    def _new_attempt(self, state: AttemptState) -> SupervisedAttempt:
        return SupervisedAttempt(
            state, self._params, self._meter, self._journal, self._handle, self._conversation, self._person
        )

    async def _attempt(self) -> AttemptState:
        state = self._progress.attempt
        assert state is not None
        attempt = self._new_attempt(state)
        if not state.ended:
            if not state.launched:
                await asyncio.sleep(state.not_before - time.time())
                parts = [await self._prompt(state), *map(self._person.wording, state.carried)]
                attempt.prompt = "\n\n".join(filter(None, parts))
                state.watch.expect_echo_of(attempt.prompt)
            try:
                work = attempt.supervise(self._agent)
                await (self._metering.around(work) if self._metering else work)
            except RunFailure as failure:
                state.error, state.reading.retry_at = failure.error, failure.retry_at
            await attempt.end()
        await self._agent.finish(attempt)
        return state

    async def _prompt(self, state: AttemptState) -> str:
        if state.followup is not None and state.continuing:
            return state.followup
        prompt = self._params.prompt or ""
        if self._template is not None:
            prompt = await prompts.render(self._template, self._arguments(), self._handle)
        spec = self._params.output
        ask = structured_output.request(spec) if spec and f"<{spec.tag}>" not in prompt else None
        moved = f"[{MOVED}]" if self._progress.moved and len(self._info.iterations) == 1 else None
        return "\n\n".join(filter(None, [moved, prompt, state.followup or ask]))

    def _arguments(self) -> dict[str, str]:
        target = self._progress.target_branch
        branches = zip(prompts.BUILT_IN_KEYS, (self._info.branch or target, target), strict=True)
        return prompts.as_text(self._params.prompt_args) | {key: name for key, name in branches if name}

    async def _needs_another(self, state: AttemptState) -> bool:
        """Plans the iteration's next attempt, if it needs one, or raises why the run has failed."""
        if state.error is not None:
            await self._wait_out(state, state.error)
            return True
        if await self._plan_for_messages(state):
            return True
        if not self._is_last():
            return False
        params = self._params
        if params.require_signal and not self._info.completion_signal:
            count = len(self._info.iterations)
            raise RunFailure("no_signal", f"The agent said no completion signal in {count} iteration(s).")
        if params.check is not None and not await self._pass_check(params.check):
            return True
        if params.output is not None and not await self._take_output(params.output):
            return True
        while not await self._plan_for_messages(state):
            if await self._inbox.close_unless_new():
                return False
        return True

    async def _plan_for_messages(self, state: AttemptState) -> bool:
        """An agent that keeps no conversation gets them with its next prompt, if there is one."""
        if not (self._agent.remembers and self._person.unread()):
            return False
        self._meter.check()
        again = structured_output.request(self._params.output) if self._params.output else None
        followup = "\n\n".join(filter(None, [_PAUSED * state.paused, again]))
        await self._plan(notice("Giving the agent its message."), True, followup)
        return True

    async def _pass_check(self, command: str) -> bool:
        info, params = self._info, self._params
        await self._journal.record(notice(f"Running the check: {command}"))
        check = info.check = await run_check(
            self._handle, command, params.check_timeout_ms, self._journal.redactor
        )
        status = "passed" if check.passed else "failed"
        ended = Event(type="check.ended", status=status, exit_code=check.exit_code, text=check.output)
        if check.passed:
            await self._journal.record(ended)
            return True
        self._journal.add(ended)
        failure = f"The check `{check.command}` failed with status {check.exit_code}"
        if info.fixes >= params.max_fixes:
            raise RunFailure("check_failed", f"{failure}, after {info.fixes} of {params.max_fixes} fixes.")
        self._meter.check()
        info.fixes += 1
        ask = _FIX + " Commit the fix." * bool(info.branch)
        again = structured_output.request(params.output) if params.output else None
        followup = "\n\n".join(filter(None, [f"{failure}. {ask} Its output ends:", check.output, again]))
        why = notice(f"Asking for a fix, {info.fixes} of {params.max_fixes}.")
        await self._plan(why, self._agent.remembers, followup)
        return False

    async def _wait_out(self, state: AttemptState, error: RunError) -> None:
        progress = self._progress
        left = self._params.rate_limit_wait_seconds - progress.waited
        wait = min(FIRST_RATE_LIMIT_WAIT * 2 ** min(progress.rate_limits, 10), LONGEST_RATE_LIMIT_WAIT, left)
        if state.reading.retry_at is not None:
            wait = max(state.reading.retry_at - time.time(), 1)
        if error.kind != "rate_limit" or not 0 < wait <= left:
            cure = "\nTo wait and go on, raise `rateLimitWaitSeconds`." * (error.kind == "rate_limit")
            raise RunFailure(error.kind, error.message + cure)
        progress.waited += wait
        progress.rate_limits += 1
        why = notice(f"The model is rate limited. Waiting {wait:.0f} s, then going on.")
        if state.acted and self._agent.remembers:
            await self._plan(why, True, _GO_ON, wait)
        else:
            await self._plan(why, state.continuing, state.followup, wait)

    async def _take_output(self, spec: OutputSpec) -> bool:
        said = await self._journal.said()
        try:
            self._info.output = await asyncio.to_thread(structured_output.extract, spec, said)
        except structured_output.InvalidOutput as fault:
            if self._progress.output_retries >= spec.max_retries:
                raise RunFailure("invalid_output", str(fault)) from None
            self._meter.check()
            self._progress.output_retries += 1
            followup = f"Your last answer could not be used. {fault}\n{structured_output.request(spec)}"
            await self._plan(notice(f"{fault} Asking again."), self._agent.remembers, followup)
            return False
        if self._journal.redactor.value(self._info.output) != self._info.output:
            self._journal.warn("The structured answer holds the value of a secret, and is given unchanged.")
        return True

    async def _end(self) -> None:
        progress, iteration = self._progress, self._info.iterations[-1]
        repository = self._handle.entry.sandbox.repository
        if repository is not None and progress.first_commit is not None:
            tip = await repository.sync()
            for text in self._handle.entry.sandbox.take_remarks():
                self._journal.warn(text)
            commits = await repository.commits(progress.last_commit, tip)
            # Not the sum of the iterations': a later one may have amended an earlier one's commit.
            same = progress.first_commit == progress.last_commit
            self._info.commits = commits if same else await repository.commits(progress.first_commit, tip)
            iteration.commits, progress.last_commit = commits, tip
        iteration.exit_code = progress.attempt.exit_code if progress.attempt else None
        progress.attempt = None
        await self._journal.record(
            Event(type="iteration.ended", iteration=iteration.number, exit_code=iteration.exit_code)
        )
