"""Keeps the secrets that an agent was given out of its events, its log and its errors."""

from collections.abc import Iterable, Mapping
from typing import Any

from msgspec.structs import replace

from codework_protocol.events import Event

from ..gateway.grants import PLACEHOLDER_MARK
from ..secret_names import SHORTEST, secrets_in
from .state import AttemptState

MASK = "[redacted]"


class Redactor:
    def __init__(self, *environments: Mapping[str, str]) -> None:
        self._secrets: list[str] = []
        self.learn(*environments)

    def learn(self, *environments: Mapping[str, str], secrets: Iterable[str] = ()) -> None:
        """Adds to the secrets that it knows. It never forgets one."""
        found = (
            value for each in environments for value in secrets_in(each) if PLACEHOLDER_MARK not in value
        )
        values = {each for each in (*secrets, *found) if len(each) >= SHORTEST and each not in MASK}
        self._secrets = sorted({*self._secrets, *values}, key=len, reverse=True)

    def event(self, event: Event) -> Event:
        """A copy to show."""
        shown = replace(event, text=event.text and self.text(event.text), input=self.value(event.input))
        if change := event.change:
            old, new = change.old_text and self.text(change.old_text), self.text(change.new_text)
            shown.change = replace(change, path=self.text(change.path), old_text=old, new_text=new)
        return shown

    def state(self, state: AttemptState) -> AttemptState:
        """A copy to store. The run goes on with the original, where a signal must still be found."""
        # These are only ever shown, and the tail is cut at its start, which could halve a secret later.
        state.stderr_tail = self.text(state.stderr_tail)
        for error in filter(None, (state.error, state.reading.error)):
            error.message = self.text(error.message)
        watch = replace(state.watch, window=self.text(state.watch.window, keep_length=True))
        return replace(state, watch=watch, followup=state.followup and self.text(state.followup))

    def text(self, text: str, keep_length: bool = False) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "*" * len(secret) if keep_length else MASK)
        return text

    def value(self, value: Any) -> Any:
        """Any JSON value."""
        if not self._secrets:
            return value
        if isinstance(value, dict):
            return {self.value(key): self.value(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.value(item) for item in value]
        return self.text(value) if isinstance(value, str) else value

    def safe_length(self, text: str) -> int:
        """How much of a stream's text so far can be shown: what follows may be how a secret begins."""
        safe = len(text)
        for secret in self._secrets:
            whole = text.rfind(secret, max(0, len(text) - 2 * len(secret)))
            start = max(0, len(text) - len(secret) + 1, whole + len(secret) if whole >= 0 else 0)
            at = text.find(secret[0], start)
            while at >= 0 and not secret.startswith(text[at:]):
                at = text.find(secret[0], at + 1)
            if at >= 0:
                safe = min(safe, at)
        return safe
