"""What a run may spend."""

from codework_protocol.events import Usage
from codework_protocol.runs import StartRun

from ..agents.failures import RunFailure
from ..agents.usage import tokens


def overspent(params: StartRun, usage: Usage) -> str | None:
    """Says by how much, if the run has spent more than it may."""
    if params.max_tokens is not None and (used := tokens(usage)) > params.max_tokens:
        return f"The run used {used} tokens, and `maxTokens` is {params.max_tokens}."
    return None


def check_budget(params: StartRun, usage: Usage) -> None:
    if text := overspent(params, usage):
        raise RunFailure("token_limit", text)
