"""What a run may spend."""

from codework_protocol.events import Usage
from codework_protocol.runs import StartRun

from ..agents.failures import RunFailure
from ..agents.usage import tokens


def check_budget(params: StartRun, usage: Usage) -> None:
    if params.max_tokens is not None and (used := tokens(usage)) > params.max_tokens:
        raise RunFailure(
            "token_limit", f"The run used {used} tokens, and `maxTokens` is {params.max_tokens}."
        )
