"""Gemini CLI."""

from collections.abc import Iterable, Iterator
from typing import Any

from codework_protocol.events import Event, FileChange, Usage

from ...failures import diagnose
from ...usage import add, beyond, tokens
from .base import (
    BYPASS,
    COMMON_OPTIONS,
    Adapter,
    Command,
    Launch,
    Reading,
    notice,
    tool_call,
    tool_result,
    used,
)

# Given another address, it uses its key only if its settings say so.
_WITH_SETTINGS = """
    folder=${GEMINI_CLI_HOME:-$HOME}/.gemini
    if [ -n "$GOOGLE_GEMINI_BASE_URL" ] && [ ! -e "$folder/settings.json" ] && mkdir -p "$folder"; then
        echo '{"security": {"auth": {"selectedType": "gemini-api-key"}}}' >"$folder/settings.json"
    fi
    exec "$@"
"""


class Gemini(Adapter):
    program = "gemini"
    package = "@google/gemini-cli"
    keys = ("GEMINI_API_KEY",)
    options = COMMON_OPTIONS - {"effort"}
    login_files = (".gemini/oauth_creds.json", ".gemini/google_accounts.json")
    login_advice = (
        "A login needs a Code Assist Standard or Enterprise licence: personal accounts are refused."
    )
    settings_files = tuple(f".gemini/{name}" for name in ("settings.json", "GEMINI.md", "commands", "skills"))
    # When it is stopped it takes back the whole turn, tool calls and all, which can leave nothing to resume.
    export_script = """
        file=$(ls -S "${GEMINI_CLI_HOME:-$HOME}"/.gemini/tmp/*/chats/session-*-"${ID:0:8}".json* | head -1)
        for last in 1 2; do
            [[ $(tail -n $last "$file") == '{"$rewindTo"'* ]] || continue
            head -n $(($(wc -l <"$file") - last)) "$file" >"$file.new" && mv "$file.new" "$file"
            break
        done
        cat "$file"
    """
    longest_prompt = 2 << 20
    counts_late = True

    def command(self, launch: Launch) -> Command:
        spec, command = self.spec, Command(["gemini"])
        if launch.isolated:  # The host's own settings are left alone.
            command.argv[:0] = ["sh", "-c", _WITH_SETTINGS, "sh"]
        if not launch.interactive:
            command.option("--output-format", "stream-json")
        command.option("--approval-mode", "yolo" if launch.mode == BYPASS else launch.mode)
        if launch.isolated or launch.mode:
            command.argv.append("--skip-trust")
        command.option("--model", spec.model)
        command.option(
            "--session-file" if launch.transcript else "--resume", launch.transcript or launch.resume
        )
        if spec.login:
            command.env["GOOGLE_GENAI_USE_GCA"] = "true"
        if spec.base_url:
            command.env["GOOGLE_GEMINI_BASE_URL"] = spec.base_url
        command.argv += spec.args
        if launch.prompt is not None:
            command.argv.append(f"--prompt-interactive={launch.prompt}")
        return command

    def parse(self, record: dict[str, Any], reading: Reading) -> Iterator[Event]:
        match record:
            case {"type": "init", "session_id": str(session)}:
                reading.conversation_id = session
            case {"type": "message", "role": "assistant", "content": str(text)}:
                yield Event(type="text", text=text)
            case {"type": "tool_use"}:
                yield tool_call(record["tool_id"], record["tool_name"], record.get("parameters"))
            case {"type": "tool_result"}:
                content = record.get("output") or record.get("error", {}).get("message")
                yield tool_result(record["tool_id"], content, record.get("status") == "error")
            case {"type": "error", "message": str(message)}:
                yield notice(message)
            case {"type": "result"}:
                reading.finished = True
                if record.get("status") != "success":
                    reading.error = diagnose(record.get("error", {}).get("message", "Gemini failed."))
                stats = record.get("stats") or {}
                for model, counts in (stats.get("models") or {None: stats}).items():
                    if tokens(usage := _usage(counts)):
                        yield used(usage, model)

    def unreported(self, transcript: Iterable[dict[str, Any]], reading: Reading) -> Iterator[Event]:
        total, model = Usage(), None
        # A message is written again whenever it changes.
        for message in {each.get("id"): each for each in transcript if each.get("tokens")}.values():
            counts, model = message["tokens"], message.get("model")
            output = counts.get("output", 0) + counts.get("thoughts", 0)
            total = add(total, _usage({**counts, "input_tokens": counts["input"], "output_tokens": output}))
        if tokens(rest := beyond(total, reading.total)):
            reading.total = total
            if not tokens(reading.counted):
                yield used(rest, model)

    def edit_of(self, call: Event) -> FileChange | None:
        match call.name, call.input:
            case "replace", {"file_path": str(path), "old_string": str(old), "new_string": str(new)}:
                return FileChange(path=path, old_text=old, new_text=new)
        return None


def _usage(stats: dict[str, Any]) -> Usage:
    cached, given = stats.get("cached", 0), stats.get("input_tokens", 0)
    return Usage(
        input_tokens=given - cached,
        # Thoughts are billed as output, and show only in the total.
        output_tokens=max(stats.get("output_tokens", 0), stats.get("total_tokens", 0) - given),
        cache_read_tokens=cached,
    )
