"""Reads tasks from a Markdown list, a folder of prompts, or JSON."""

from __future__ import annotations

import re
import sys
import textwrap
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import yaml
from markdown_it import MarkdownIt

from codework_protocol.backlogs import TaskSpec
from codework_protocol.errors import InvalidParams
from codework_protocol.texts import decode_text

PROMPT_SUFFIXES = (".md", ".markdown", ".txt")
_MARKER = re.compile(r"\s*(?:[-*+]|\d+[.)])\s*(?:\[([ xX])\](?:\s+|$))?")
_LINE_START = re.compile(r"^[^\S\n]*(?:(?:[-*+]|\d+[.)])[^\S\n]+)?", re.MULTILINE)
_SETTING = re.compile(r"(?:[-*+] +)?(name|after):\s*(\S.*?)\s*", re.IGNORECASE)
_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?\n)---[ \t]*(?:\n|$)", re.DOTALL)
_NAME_WORDS = 5


@dataclass
class _Draft:
    prompt: str
    name: str | None = None
    after: list[str] = field(default_factory=list)
    done: bool = False


class _Entry(msgspec.Struct):
    """A task, or an issue as `gh` or `glab` lists it."""

    name: str | None = None
    prompt: str | None = None
    after: list[str | int] = []
    number: int | None = None
    iid: int | None = None
    title: str | None = None
    body: str | None = None
    description: str | None = None


def read_tasks(source: str, taken: Collection[str] = ()) -> list[TaskSpec]:
    """`source` is a path, or `-` for stdin. A name that is made up is none of `taken`. It blocks."""
    if source != "-" and Path(source).is_dir():
        drafts = _from_folder(Path(source))
    else:
        data = sys.stdin.buffer.read() if source == "-" else Path(source).read_bytes()
        source = "stdin" if source == "-" else source
        text = _decode(data, source)
        is_json = source.endswith(".json") or re.match(r'\s*(\{|\[\s*[]{"])', text)
        drafts = _from_json(text, source) if is_json else _from_markdown(text)
    if not (tasks := _finish(drafts, taken)):
        raise InvalidParams(
            f"No open tasks are in {source}. Give a Markdown list, JSON, or a folder of .md files."
        )
    return tasks


def as_markdown(tasks: list[TaskSpec]) -> str:
    """What `read_tasks` reads back."""
    items = []
    for task in tasks:
        settings = f"name: {task.name}" + f"\nafter: {', '.join(task.after)}" * bool(task.after)
        items.append("- " + textwrap.indent(f"{task.prompt.strip()}\n{settings}", "  ")[2:])
    return "\n\n".join(items) + "\n"


def _decode(data: bytes, source: object) -> str:
    try:
        return re.sub(r"\r\n?", "\n", decode_text(data))
    except UnicodeError as error:
        raise InvalidParams(f"{source} is not UTF-8 ({error}). Save it as UTF-8.") from None


def _from_markdown(text: str) -> list[_Draft]:
    """Each item of a top-level list, with all that is nested in it."""
    text = text[front.end() :] if (front := _FRONT_MATTER.match(text)) else text
    # Pasted lists often have no-break spaces, with which Markdown would take an item for prose.
    text = _LINE_START.sub(lambda start: start[0].replace("\xa0", " "), text)
    lines, drafts = text.split("\n"), []
    for token in MarkdownIt().parse(text):
        if token.type == "list_item_open" and token.level == 1 and token.map:
            first, *rest = lines[token.map[0] : token.map[1]]
            marker = _MARKER.match(first)
            assert marker is not None
            body = f"{first[marker.end() :]}\n{textwrap.dedent(chr(10).join(rest))}".strip().split("\n")
            draft = _Draft("", done=marker[1] in ("x", "X"))
            while len(body) > 1 and (setting := _SETTING.fullmatch(body[-1])):
                body = "\n".join(body[:-1]).rstrip().split("\n")
                if setting[1].lower() == "name":
                    draft.name = setting[2]
                else:
                    draft.after = _split_names(setting[2]) + draft.after
            draft.prompt = "\n".join(body).strip()
            drafts += [draft] * bool(draft.prompt)
    return drafts


def _from_folder(folder: Path) -> list[_Draft]:
    def naturally(path: Path) -> str:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name)

    drafts = []
    for path in sorted(folder.iterdir(), key=naturally):
        if path.suffix.lower() in PROMPT_SUFFIXES and not path.name.startswith(".") and not path.is_dir():
            draft = _Draft(_decode(path.read_bytes(), path), path.stem)
            if (front := _FRONT_MATTER.match(draft.prompt)) and re.search(r"(?m)^(name|after):", front[1]):
                _take_front_matter(draft, front, path)
            drafts.append(draft)
    return drafts


def _take_front_matter(draft: _Draft, front: re.Match[str], path: Path) -> None:
    try:
        settings = msgspec.convert(yaml.load(front[1], yaml.BaseLoader), dict[str, Any])
        after = msgspec.convert(settings.get("after", []), list[str] | str)
    except (yaml.YAMLError, msgspec.ValidationError) as error:
        raise InvalidParams(f"The front matter of {path} cannot be read: {error}") from None
    draft.after = _split_names(after) if isinstance(after, str) else after
    draft.name, draft.prompt = settings.get("name") or draft.name, draft.prompt[front.end() :].lstrip("\n")


def _split_names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _from_json(text: str, source: str) -> list[_Draft]:
    try:
        found = msgspec.json.decode(text)
        found = found.get("tasks", [found]) if isinstance(found, dict) else found
        entries = msgspec.convert(found, list[_Entry | str])
    except msgspec.MsgspecError as error:
        raise InvalidParams(f"{source} is not a JSON list of tasks or issues: {error}.") from None
    return [_Draft(each) if isinstance(each, str) else _from_entry(each) for each in entries]


def _from_entry(entry: _Entry) -> _Draft:
    number = entry.number or entry.iid
    prompt = entry.prompt or "\n\n".join(filter(None, [entry.title, entry.body or entry.description]))
    after = [each if isinstance(each, str) else f"issue-{each}" for each in entry.after]
    return _Draft(prompt, entry.name or (f"issue-{number}" if number else None), after)


def _finish(drafts: list[_Draft], taken: Collection[str]) -> list[TaskSpec]:
    used = {*taken, *(draft.name for draft in drafts)}
    for draft in drafts:
        if draft.name is None:
            words = re.findall(r"\w+", draft.prompt[:200].lower())[:_NAME_WORDS]
            name = stem = "-".join(words)[:40] or "task"
            for number in range(2, len(used) + 3):
                if name not in used:
                    break
                name = f"{stem}-{number}"
            draft.name = name
            used.add(name)
    done = {draft.name for draft in drafts if draft.done} - {each.name for each in drafts if not each.done}
    return [_checked(draft, done) for draft in drafts if not draft.done]


def _checked(draft: _Draft, done: Collection[str | None]) -> TaskSpec:
    if not draft.prompt.strip():
        raise InvalidParams(f"The task {draft.name!r} has no prompt.")
    if "\0" in draft.prompt:
        raise InvalidParams(f"The task {draft.name!r} holds a NUL character. Save it as UTF-8 text.")
    after = [name for name in draft.after if name not in done]
    try:
        return msgspec.convert({"name": draft.name, "prompt": draft.prompt, "after": after}, TaskSpec)
    except msgspec.ValidationError:
        raise InvalidParams(
            f"The task {draft.name!r} has or waits for a name that is not one line of at most 200 characters."
        ) from None
