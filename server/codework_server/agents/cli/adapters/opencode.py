"""OpenCode."""

import json
from collections.abc import Iterator
from typing import Any

from codework_protocol.errors import InvalidParams
from codework_protocol.events import Event, FileChange, Usage
from codework_protocol.runs import AgentSpec

from ...failures import diagnose
from .base import (
    BYPASS,
    LONGEST_WAIT_SECONDS,
    Adapter,
    Command,
    Launch,
    Reading,
    said,
    tool_call,
    tool_result,
    used,
)


class OpenCode(Adapter):
    program = "opencode"
    package = "opencode-ai"
    keys = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENCODE_API_KEY")
    login_files = (".local/share/opencode/auth.json",)
    settings_files = tuple(
        f".config/opencode/{name}"
        for name in ("opencode.json", "opencode.jsonc", "AGENTS.md", "agents", "commands", "skills")
    )
    # By way of a file: it exits before a pipe has taken all of its output.
    export_script = 'opencode export "$ID" >"$FILE" && cat "$FILE"'
    import_script = 'opencode import "$FILE"'
    reports_calls_late = takes_mcp = True

    def __init__(self, spec: AgentSpec) -> None:
        super().__init__(spec)
        if spec.base_url and "/" not in (spec.model or ""):
            raise InvalidParams("With `baseUrl`, OpenCode needs a `model` of the form PROVIDER/NAME.")

    def command(self, launch: Launch) -> Command:
        spec, command = self.spec, Command(["opencode"], {"OPENCODE_DISABLE_AUTOUPDATE": "1"})
        if not launch.interactive:
            command.argv += ["run", "--format", "json"]
            command.option("--variant", spec.effort)
        elif spec.effort:
            raise InvalidParams("OpenCode's own interface takes no `effort`. Choose it there.")
        if launch.mode == BYPASS:
            command.argv.append("--auto")
        else:
            command.option("--agent", launch.mode)  # Its permissions belong to its agents, such as `plan`.
        command.option("--model", spec.model)
        command.option("--session", launch.resume)
        if launch.transcript:
            command.argv.append("--fork")
        config: dict[str, Any] = {}
        if spec.base_url and spec.model:
            provider, _, model = spec.model.partition("/")
            entry = {"options": {"baseURL": spec.base_url}, "models": {model: {}}}
            config["provider"] = {provider: entry}
        if launch.ask_server:
            server = {"type": "local", "command": launch.ask_server, "timeout": LONGEST_WAIT_SECONDS * 1000}
            config["mcp"] = {"codework": server}
        if config:
            command.env["OPENCODE_CONFIG_CONTENT"] = json.dumps(config)
        command.argv += spec.args
        if launch.prompt is not None:
            command.argv.append(f"--prompt={launch.prompt}")
        return command

    def parse(self, record: dict[str, Any], reading: Reading) -> Iterator[Event]:
        reading.conversation_id = reading.conversation_id or record.get("sessionID")
        match record:
            case {"type": "text", "part": {"text": str(text)}}:
                yield said(text)
            case {"type": "tool_use", "part": {"callID": call, "tool": name, "state": state}}:
                failed = state.get("status") == "error" or bool(state.get("metadata", {}).get("exit"))
                yield tool_call(call, name, state.get("input"))
                yield tool_result(call, state.get("output") or state.get("error"), failed)
            case {"type": "step_finish", "part": {"tokens": tokens} as part}:
                reading.finished, reading.error = part.get("reason") == "stop", None
                yield used(_usage(tokens, part.get("cost")))
            case {"type": "error", "error": error}:
                data = error.get("data", {})
                status = 401 if error.get("name") == "ProviderAuthError" else data.get("statusCode")
                reading.error = diagnose(str(data.get("message") or error.get("name")), status)

    def edit_of(self, call: Event) -> FileChange | None:
        match call.name, call.input:
            case "edit", {"filePath": str(path), "oldString": str(old), "newString": str(new)}:
                return FileChange(path=path, old_text=old, new_text=new)
        return None


def _usage(tokens: dict[str, Any], cost: float | None) -> Usage:
    return Usage(
        input_tokens=tokens["input"],
        output_tokens=tokens["output"] + tokens.get("reasoning", 0),
        cache_read_tokens=tokens["cache"]["read"],
        cache_write_tokens=tokens["cache"]["write"],
        cost_usd=cost,
    )
