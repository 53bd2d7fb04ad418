"""What a test tells the model to answer, and what the model was asked."""

import json
from dataclasses import dataclass, field

KEY = "dummy-key-0123456789"

# Each agent's shell tool, and how it takes a command.
SHELL_TOOLS = {
    "bash": "command",
    "Bash": "command",
    "exec_command": "cmd",
    "run_shell_command": "command",
}
CODE_TOOL = "exec"
"""Codex offers current models its other tools only through this one, which takes JavaScript."""


@dataclass
class Call:
    name: str | None
    """None is whichever shell tool the agent offers."""
    input: dict | str
    """A string is sent as it is, so it can be broken JSON."""

    def resolve(self, request):
        """The tool's name, and its input as JSON."""
        if self.name is not None:
            return self.name, self.input if isinstance(self.input, str) else json.dumps(self.input)
        if CODE_TOOL in request.tools:
            return CODE_TOOL, f"text(await tools.exec_command({json.dumps({'cmd': self.input})}));"
        name = next(name for name in SHELL_TOOLS if name in request.tools)
        return name, json.dumps({SHELL_TOOLS[name]: self.input})


def bash(command):
    return Call(None, command)


@dataclass
class Reply:
    text: str = ""
    calls: list[Call] = field(default_factory=list)
    thought: str = ""
    """Signed, and put first and before each call, by Anthropic's API and the Responses API."""
    pings: float = 0
    """For how many seconds only signs of life come."""
    input_tokens: int = 100
    output_tokens: int = 10
    cut_off: bool = False
    """It stops at the limit of output tokens."""
    breaks: bool = False
    """The connection drops before the last event."""
    hangs: bool = False
    """The last event never comes."""

    def pieces(self):
        """The text as it is streamed. Signals and tags are split, as real models split them."""
        size = max(7, len(self.text) // 50)
        return [self.text[start : start + size] for start in range(0, len(self.text), size)]


@dataclass
class Failure:
    status: int
    message: str = "scripted failure"
    retry_after: float | None = None
    code: str | None = None
    times: float = 1
    """How many requests get it. `math.inf` outlasts any retries."""


@dataclass
class Raw:
    """An answer that no API's own server would give."""

    events: list[dict]
    content_type: str = "text/event-stream"


@dataclass
class Request:
    api: str
    """`anthropic`, `chat`, `responses` or `gemini`."""
    body: dict
    headers: dict

    @property
    def text(self):
        """Every string in the request."""
        return "\n".join(_strings(self.body))

    @property
    def messages(self):
        return self.body.get("messages") or self.body.get("input") or self.body.get("contents")

    @property
    def tools(self):
        declared = self.body.get("tools") or []
        if self.api == "responses" and not declared:  # Codex's way, with current models.
            groups = [group for item in self.messages for group in item.get("tools", [])]
            declared = [each for group in groups for each in group.get("tools", [group])]
        if self.api == "gemini":
            declared = [each for group in declared for each in group.get("functionDeclarations", [])]
        return [tool.get("function", tool).get("name") for tool in declared]


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
