"""Commands whose `--help` is in sections, and free of Python's types. It loads nothing of the client."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

_SYNONYMS = {"list": "ls", "delete": "rm", "remove": "rm"}


def _write_sections(formatter: Any, rows: Iterable[tuple[str, str, str]]) -> None:
    """A row is its section, a term and its meaning."""
    sections = defaultdict(list)
    for section, term, meaning in rows:
        sections[section].append((term, meaning))
    for section, entries in sections.items():
        with formatter.section(section):
            formatter.write_dl(entries)


def _name(argument: Any) -> str:
    return f"{argument.metavar or argument.name.upper()}{'...' * (argument.nargs == -1)}"


def _usage(argument: Any) -> str:
    return _name(argument) if argument.required else f"[{_name(argument)}]"


def _row(param: Any) -> tuple[str, str, str]:
    if param.param_type_name == "argument":
        return "Arguments", _name(param), param.help or ""
    names = " / ".join(
        ", ".join(sorted(each, key=len)) for each in (param.opts, param.secondary_opts) if each
    )
    if param.is_flag:
        return param.rich_help_panel or "Options", names, param.help
    more = " Can be repeated." * param.multiple + f" Default: {param.default}." * (param.default is not None)
    return param.rich_help_panel or "Options", f"{names} {param.metavar}", param.help + more


class Command(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", *(_usage(each) for each in self.params if each.param_type_name == "argument")]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        rows = [row for row in map(_row, self.params) if row[2] or row[0] != "Arguments"]
        _write_sections(formatter, sorted(rows, key=lambda row: (row[0] != "Arguments", row[0] != "Options")))


class Group(TyperGroup):
    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        return super().get_command(ctx, cmd_name) or super().get_command(ctx, _SYNONYMS.get(cmd_name, ""))

    def format_options(self, ctx: Any, formatter: Any) -> None:
        commands = [
            (getattr(each, "rich_help_panel", None) or "Commands", name, each.get_short_help_str(100))
            for name, each in self.commands.items()
        ]
        _write_sections(formatter, [*commands, *map(_row, self.params)])


class App(typer.Typer):
    """With a `summary`, it is a group of commands, however few."""

    def __init__(
        self, summary: str | None = None, *, cls: type[Group] = Group, completion: bool = False
    ) -> None:
        super().__init__(
            cls=cls,
            help=summary,
            callback=(lambda: None) if summary else None,
            no_args_is_help=True,
            add_completion=completion,
            rich_markup_mode=None,
            pretty_exceptions_enable=False,
            context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
        )

    def command(self, name: str | None = None, **settings: Any) -> Callable[[Any], Any]:
        return super().command(name, **{"cls": Command, **settings})
