"""pi."""

import json
from collections.abc import Iterator
from typing import Any

from codework_protocol.errors import InvalidParams
from codework_protocol.events import Event, FileChange, Usage
from codework_protocol.runs import AgentSpec

from ...failures import diagnose
from .base import BYPASS, Adapter, Command, Launch, Reading, notice, said, tool_call, tool_result, used

# Its RPC mode has the same queue, but does not exit when it is done.
_MESSAGES = """
import { existsSync, readFileSync } from "node:fs";
let next = 0;
export default (pi) => pi.on("turn_end", () => {
    for (let path; existsSync(path = `${%s}/input-${next}`); next++)
        pi.sendMessage(JSON.parse(readFileSync(path, "utf8")), { deliverAs: "steer" });
});
"""
_APPROVALS = """
import { execFile } from "node:child_process";
const [program, ...args] = %s;
export default (pi) => pi.on("tool_call", (call) => new Promise((resolve) => {
    const ended = (failure, _, reason) => resolve(failure ? { block: true, reason } : undefined);
    const request = JSON.stringify({ tool_name: call.toolName, tool_input: call.input });
    execFile(program, args, ended).stdin.end(request);
}));
"""


class Pi(Adapter):
    program = "pi"
    package = "@earendil-works/pi-coding-agent"
    keys = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY")
    login_files = (".pi/agent/auth.json",)
    settings_files = tuple(
        f".pi/agent/{name}" for name in ("settings.json", "models.json", "AGENTS.md", "prompts", "skills")
    )
    export_script = 'cat "${PI_CODING_AGENT_DIR:-$HOME/.pi/agent}"/sessions/*/*_"$ID".jsonl'
    takes_approvals = True

    def __init__(self, spec: AgentSpec) -> None:
        super().__init__(spec)
        if spec.permission_mode not in (None, BYPASS, "default"):
            raise InvalidParams(
                "pi has no permission checks. Limit its tools with `args`: --tools read,grep."
            )
        if spec.base_url and "/" not in (spec.model or ""):
            raise InvalidParams("With `baseUrl`, pi needs a `model` of the form PROVIDER/NAME.")

    def command(self, launch: Launch) -> Command:
        spec, command = self.spec, Command(["pi"])
        if not launch.interactive:
            command.argv += ["--print", "--mode", "json"]
            _extend(command, f"{launch.folder}/messages.js", _MESSAGES % json.dumps(launch.folder))
            command.reads_messages = True
        command.option("--model", spec.model)
        command.option("--thinking", spec.effort)
        command.option("--fork" if launch.transcript else "--session", launch.transcript or launch.resume)
        if spec.base_url and spec.model:
            # An extension, so that the user's own models.json is left alone.
            arguments = json.dumps([spec.model.partition("/")[0], {"baseUrl": spec.base_url}])
            source = f"export default (pi) => pi.registerProvider(...{arguments});\n"
            _extend(command, f"{launch.folder}/base-url.js", source)
        if launch.approval_hook:
            _extend(command, f"{launch.folder}/approvals.js", _APPROVALS % json.dumps(launch.approval_hook))
        command.argv += spec.args
        if launch.prompt is not None:
            # It has no `--`, and reads a leading dash as an option and a leading @ as a file.
            command.argv.append(" " * launch.prompt.startswith(("-", "@")) + launch.prompt)
        return command

    def input_line(self, text: str, receipt: str) -> bytes:
        message = {"customType": "codework", "content": text, "display": True, "details": receipt}
        return json.dumps(message).encode()

    def parse(self, record: dict[str, Any], reading: Reading) -> Iterator[Event]:
        match record:
            case {"type": "session", "id": str(session)}:
                reading.conversation_id = session
            case {"type": "message_end", "message": {"role": "assistant"} as message}:
                yield from _message(message, reading)
            case {"type": "message_end", "message": {"customType": "codework", "details": str(receipt)}}:
                reading.heard.append(receipt)
                reading.finished = False
            case {"type": "tool_execution_start"}:
                yield tool_call(record["toolCallId"], record["toolName"], record.get("args"))
            case {"type": "tool_execution_end"}:
                yield tool_result(
                    record["toolCallId"], record["result"].get("content"), bool(record.get("isError"))
                )
            case {"type": "auto_retry_start"}:
                reading.finished = False
                yield notice(f"pi is retrying after: {record.get('errorMessage')}")
            case {"type": "agent_start" | "agent_end" as kind}:
                reading.finished = kind == "agent_end"

    def edit_of(self, call: Event) -> FileChange | None:
        match call.name, call.input:
            case "edit", {"path": str(path), "edits": list(edits)} if all(
                isinstance(each, dict) for each in edits
            ):
                old = "\n...\n".join(str(each.get("oldText")) for each in edits)
                new = "\n...\n".join(str(each.get("newText")) for each in edits)
                return FileChange(path=path, old_text=old, new_text=new)
        return None


def _extend(command: Command, path: str, source: str) -> None:
    command.files[path] = source
    command.option("--extension", path)


def _message(message: dict[str, Any], reading: Reading) -> Iterator[Event]:
    # pi exits with 0 even after an error.
    failed = message.get("stopReason") in ("error", "aborted")
    reading.error = diagnose(message.get("errorMessage") or "pi was aborted.") if failed else None
    reading.finished = message.get("stopReason") == "stop"
    yield from (said(block["text"]) for block in message["content"] if block["type"] == "text")
    if usage := message.get("usage"):
        yield used(
            Usage(
                input_tokens=usage["input"],
                output_tokens=usage["output"],
                cache_read_tokens=usage["cacheRead"],
                cache_write_tokens=usage["cacheWrite"],
                cost_usd=usage.get("cost", {}).get("total"),
            ),
            message.get("model"),
        )
