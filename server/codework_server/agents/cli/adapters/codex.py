"""Codex."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from codework_protocol.events import Event, Usage

from ...failures import diagnose
from ...usage import beyond, tokens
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

_SESSIONS = '"${CODEX_HOME:-$HOME/.codex}/sessions"'
_FIND = f'find {_SESSIONS} -name "*$ID.jsonl" 2>/dev/null | head -1'
# Codex reads its key from a variable of its own, but most people have only the usual one.
_WITH_KEY = '[ -z "$OPENAI_API_KEY" ] || export CODEX_API_KEY="${CODEX_API_KEY:-$OPENAI_API_KEY}"; exec "$@"'
_TOOL_INPUTS = {
    "command_execution": "command",
    "file_change": "changes",
    "mcp_tool_call": "arguments",
    "web_search": "query",
}


class Codex(Adapter):
    program = "codex"
    package = "@openai/codex"
    keys = ("OPENAI_API_KEY",)
    login_files = (".codex/auth.json",)
    settings_files = tuple(
        f".codex/{name}" for name in ("config.toml", "AGENTS.md", "prompts", "rules", "skills")
    )
    export_script = f'cat "$({_FIND})"'
    import_script = f"""
        kept=$({_FIND})
        [ -n "$kept" ] && exit
        day={_SESSIONS}/2000/01/01
        mkdir -p "$day" && cp "$FILE" "$day"/rollout-2000-01-01T00-00-00-"$ID".jsonl
    """
    longest_prompt = 1 << 20
    counts_late = takes_mcp = True

    def command(self, launch: Launch) -> Command:
        spec = self.spec
        command = Command(["codex"] if spec.login else ["sh", "-c", _WITH_KEY, "sh", "codex"])
        if not launch.interactive:
            command.argv += ["exec", "--json", "--skip-git-repo-check"]
        if launch.mode == BYPASS:
            command.argv.append("--dangerously-bypass-approvals-and-sandbox")
        else:
            command.option("--sandbox", launch.mode)
        command.option("--model", spec.model)
        for name, value in self._settings(launch).items():
            command.option("--config", f"{name}={json.dumps(value, ensure_ascii=False)}")
        command.argv += spec.args
        command.option("fork" if launch.transcript else "resume", launch.resume)
        command.option("--", launch.prompt if launch.interactive else "-")
        return command

    def _settings(self, launch: Launch) -> dict[str, object]:
        settings: dict[str, object] = {}
        if server := launch.ask_server:
            entry = {
                "command": server[0],
                "args": server[1:],
                "tool_timeout_sec": LONGEST_WAIT_SECONDS,
                "required": True,
            }
            settings |= {f"mcp_servers.codework.{name}": value for name, value in entry.items()}
        if self.spec.effort:
            settings["model_reasoning_effort"] = self.spec.effort
        if base_url := self.spec.base_url or launch.variables.get("OPENAI_BASE_URL"):
            provider: dict[str, str | bool] = {"name": "codework", "base_url": base_url}
            provider |= {"requires_openai_auth": True} if self.spec.login else {"env_key": "OPENAI_API_KEY"}
            settings["model_provider"] = "codework"
            settings |= {f"model_providers.codework.{name}": value for name, value in provider.items()}
        return settings

    def parse(self, record: dict[str, Any], reading: Reading) -> Iterator[Event]:
        match record:
            case {"type": "thread.started", "thread_id": str(thread)}:
                reading.conversation_id = thread
            case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}}:
                yield said(text)
            case {"type": "error", "message": str(text)} | {"item": {"type": "error", "message": str(text)}}:
                yield notice(text)  # Only `turn.failed` is a failure.
            case {"type": "item.started", "item": item} if item["type"] in _TOOL_INPUTS:
                yield _call(item, reading)
            case {"type": "item.completed", "item": item} if item["type"] in _TOOL_INPUTS:
                if f" {item['id']} " not in (reading.mark or ""):
                    yield _call(item, reading)
                reading.mark = (reading.mark or "").replace(f" {item['id']} ", "")
                content = item.get("aggregated_output") or (item.get("result") or {}).get("content")
                yield tool_result(
                    _call_id(item, reading), content, item.get("status") in ("failed", "declined")
                )
            case {"type": "turn.completed", "usage": usage}:
                reading.finished = True
                reading.pending = _usage(usage)
                if self.spec.model:  # Otherwise only its transcript names the model.
                    yield from _up_to(reading.pending, self.spec.model, reading)
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                reading.finished, reading.error = True, diagnose(message)

    def unreported(self, transcript: Iterable[dict[str, Any]], reading: Reading) -> Iterator[Event]:
        model, total = self.spec.model, None
        for record in transcript:
            match record.get("payload"):
                case {"model": str(name)} if record.get("type") == "turn_context":
                    model = name
                case {"type": "token_count", "info": {"total_token_usage": dict(usage)}}:
                    total = _usage(usage)
        if total := reading.pending or total:
            yield from _up_to(total, model, reading)


def _up_to(total: Usage, model: str | None, reading: Reading) -> Iterator[Event]:
    """Codex's totals are those of the whole conversation."""
    if tokens(rest := beyond(total, reading.total)):
        reading.total = total
        yield used(rest, model)


def _call(item: dict[str, Any], reading: Reading) -> Event:
    """`mark` lists the calls that are under way: some tools are reported only once they are done."""
    reading.mark = f"{reading.mark or ''} {item['id']} "
    field = _TOOL_INPUTS[item["type"]]
    return tool_call(_call_id(item, reading), item.get("tool", item["type"]), {field: item.get(field)})


def _call_id(item: dict[str, Any], reading: Reading) -> str:
    """Each start of Codex numbers its items from 0."""
    return f"{reading.conversation_id}-{item['id']}"


def _usage(usage: dict[str, Any]) -> Usage:
    read, written = usage.get("cached_input_tokens", 0), usage.get("cache_write_input_tokens", 0)
    return Usage(
        input_tokens=max(0, usage.get("input_tokens", 0) - read - written),
        output_tokens=usage.get("output_tokens", 0),
        cache_read_tokens=read,
        cache_write_tokens=written,
    )
