"""Claude Code."""

import json
import shlex
from collections.abc import Iterator
from typing import Any

import msgspec

from codework_protocol.events import Event, FileChange, Usage

from ...failures import diagnose
from ...usage import add, beyond
from .base import (
    BYPASS,
    LONGEST_WAIT_SECONDS,
    Adapter,
    Command,
    Launch,
    Reading,
    notice,
    said,
    tool_call,
    tool_result,
    used,
)


class ClaudeCode(Adapter):
    program = "claude"
    package = "@anthropic-ai/claude-code"
    keys = ("ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN")
    login_files = (".claude/.credentials.json",)
    login_advice = (
        "On macOS its login is in the Keychain, and cannot be carried in: run `claude setup-token`, and give "
        "the result as CLAUDE_CODE_OAUTH_TOKEN."
    )
    settings_files = tuple(
        f".claude/{name}" for name in ("settings.json", "CLAUDE.md", "agents", "commands", "rules", "skills")
    )
    export_script = 'cat "$(ls -t "${CLAUDE_CONFIG_DIR:-$HOME/.claude}"/projects/*/"$ID".jsonl | head -1)"'
    takes_mcp = takes_approvals = True

    def command(self, launch: Launch) -> Command:
        spec, command = self.spec, Command(["claude"])
        if not launch.interactive:
            command.argv += ["--print", "--verbose", "--output-format", "stream-json"]
            command.streams_input = not any(each.startswith("--input-format") for each in spec.args)
        if command.streams_input:
            command.argv += ["--input-format", "stream-json", "--replay-user-messages"]
        if launch.mode == BYPASS:
            command.argv.append("--dangerously-skip-permissions")
        else:
            command.option("--permission-mode", launch.mode)
        if launch.isolated:
            command.env["IS_SANDBOX"] = "1"  # Without it, root may not skip permissions.
        command.option("--model", spec.model)
        command.option("--effort", spec.effort)
        command.option("--resume", launch.transcript or launch.resume)
        if launch.transcript:
            command.argv.append("--fork-session")
        if spec.base_url:
            command.env["ANTHROPIC_BASE_URL"] = spec.base_url
        command.argv += spec.args
        _connect_person(command, launch)
        command.option("--", launch.prompt)
        return command

    def input_line(self, text: str, receipt: str) -> bytes:
        message = {"role": "user", "content": text}
        return msgspec.json.encode({"type": "user", "uuid": receipt, "message": message}) + b"\n"

    def parse(self, record: dict[str, Any], reading: Reading) -> Iterator[Event]:
        reading.conversation_id = record.get("session_id", reading.conversation_id)
        match record:
            case {"type": "assistant", "message": message} if not record.get("error"):
                yield from _message(message, reading, subagent=bool(record.get("parent_tool_use_id")))
            case {"type": "user", "isReplay": True, "uuid": str(receipt)}:
                reading.heard.append(receipt)
                reading.finished = False
            case {"type": "user", "message": {"content": list(blocks)}}:
                for block in blocks:
                    if block["type"] == "tool_result":
                        event = tool_result(
                            block["tool_use_id"], block.get("content"), bool(block.get("is_error"))
                        )
                        event.change = _change(record.get("tool_use_result"))
                        yield event
            case {"type": "system", "subtype": "api_retry"}:
                problem = f"The model server answered {record.get('error_status')} ({record.get('error')})"
                yield notice(f"{problem}; Claude Code is retrying.")
                # One retry may renew a login. It would go on for minutes.
                if record.get("error_status") == 401 and record.get("attempt", 0) >= 2:
                    reading.error, reading.hopeless = diagnose(f"{problem}.", 401), True
            case {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": at}}:
                reading.retry_at = float(at)
            case {"type": "result"}:
                yield from _result(record, reading)


def _connect_person(command: Command, launch: Launch) -> None:
    if server := launch.ask_server:
        entry = {"command": server[0], "args": server[1:], "alwaysLoad": True}
        command.option("--mcp-config", json.dumps({"mcpServers": {"codework": entry}}))
        command.option("--allowedTools", "mcp__codework__ask")
        command.env["MCP_TOOL_TIMEOUT"] = str(LONGEST_WAIT_SECONDS * 1000)
        command.env["CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT"] = "0"
    if launch.approval_hook:
        # Any other failure of a hook, and its timeout, would let the call run.
        line = f"{shlex.join(launch.approval_hook)} || exit 2"
        hook = {"type": "command", "command": line, "timeout": LONGEST_WAIT_SECONDS}
        settings = {"disableAllHooks": False, "hooks": {"PreToolUse": [{"matcher": "*", "hooks": [hook]}]}}
        command.option("--settings", json.dumps(settings))


def _message(message: dict[str, Any], reading: Reading, subagent: bool) -> Iterator[Event]:
    reading.finished = False
    # A message comes once for each of its blocks, with the same usage.
    if "usage" in message and message.get("id") != reading.mark:
        yield used(_usage(message["usage"]), message.get("model"))
    reading.mark = message.get("id", "")
    for block in message["content"]:
        if block["type"] == "text" and not subagent:
            yield said(block["text"])
        elif block["type"] == "tool_use":
            yield tool_call(block.get("id", ""), block["name"], block.get("input"))


def _result(record: dict[str, Any], reading: Reading) -> Iterator[Event]:
    reading.finished, reading.error = True, None
    if record.get("is_error"):
        message = record.get("result") or "; ".join(record.get("errors", [])) or record.get("subtype")
        reading.error = diagnose(str(message), record.get("api_error_status"))
    elif reading.mark is None and record.get("result"):
        yield said(record["result"])  # A slash command answers with no message.
    # Its tokens are those since its last result, but its cost is that of the whole conversation.
    total = Usage(cost_usd=record.get("total_cost_usd"))
    rest = beyond(_usage(record.get("usage", {})), beyond(reading.counted, reading.settled))
    reading.settled = add(reading.counted, rest)
    cost = None if reading.total_is_behind else beyond(total, reading.total).cost_usd
    yield used(msgspec.structs.replace(rest, cost_usd=cost))
    reading.total = total


def _usage(usage: dict[str, Any]) -> Usage:
    return Usage(
        input_tokens=usage.get("input_tokens") or 0,
        output_tokens=usage.get("output_tokens") or 0,
        cache_read_tokens=usage.get("cache_read_input_tokens") or 0,
        cache_write_tokens=usage.get("cache_creation_input_tokens") or 0,
    )


def _change(result: Any) -> FileChange | None:
    match result:
        case {"filePath": str(path), "oldString": str(old), "newString": str(new)}:
            return FileChange(path=path, old_text=old, new_text=new)
        case {"filePath": str(path), "content": str(new), "originalFile": str() | None as old}:
            return FileChange(path=path, old_text=old, new_text=new)
    return None
