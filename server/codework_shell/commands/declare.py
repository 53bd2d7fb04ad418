"""Declares a command once: its parser, its `--help` and its page in the reference all come from that."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from textwrap import dedent, indent
from typing import Literal

from ..errors import BUG_STATUS, Aborted, LimitExceeded, Signalled, report_bug
from ..runtime import current, release
from .context import CommandError, Context, Unsupported, UsageError, WriteError
from .options import Arguments, OptionTable, UnknownOption
from .versions import version_line

Function = Callable[[Context, Arguments], int | None]
Parsing = Literal["gnu", "in_order", "raw"]

LONGEST_ARGUMENT = 1 << 20
"""Eight times what Linux allows. It bounds each native call that a command makes on an argument."""


@dataclass(frozen=True)
class Command:
    name: str
    summary: str
    usage: str
    options: str
    parsing: Parsing
    error_status: int
    version: str
    function: Function
    hint: str = ""
    """What follows a usage error, if it is not coreutils' pointer to `--help`."""
    subcommands: tuple[Command, ...] = ()
    """Those that `function` hands over to, for the reference."""

    @cached_property
    def table(self) -> OptionTable:
        return OptionTable(self.options)

    def help(self) -> str:
        options = indent(dedent(self.options).strip("\n"), "  ")
        head = f"Usage: {self.name} {self.usage}".rstrip() + f"\n{self.summary}\n"
        return f"{head}\n{options}\n" if options else head

    def run(self, context: Context) -> int:
        """Returns the exit status. Only a signal sent to the task, or an abort, gets out."""
        task = current()
        charged = task.charged
        try:
            status = self.invoke(context)
            context.flush()
            return context.status if status is None else status
        except (CommandError, LimitExceeded, OSError, RecursionError, MemoryError) as error:
            return self._report(context, error)
        except (Aborted, Signalled):
            _flush_quietly(context)
            raise
        except Exception as error:
            # Not status 1, which for grep, diff and the like is an answer.
            return self._report(context, Unsupported(report_bug(error), BUG_STATUS))
        finally:
            if task.charged > charged:
                release(task.charged - charged)

    def invoke(self, context: Context) -> int | None:
        """Parses the arguments and calls the function. Errors are left for `run` to report."""
        if context.args and max(map(len, context.args)) > LONGEST_ARGUMENT:
            raise LimitExceeded(f"argument length limit exceeded ({LONGEST_ARGUMENT} characters)")
        if self.parsing == "raw":
            asked = [(word[2:], "") for word in context.args[:1] if word in ("--help", "--version")]
            arguments = Arguments(asked, context.args)
        else:
            arguments = self.table.parse(context.args, self.parsing == "in_order")
        if "help" in arguments:
            context.print(self.help(), end="")
        elif "version" in arguments:
            context.print(self.version or version_line(self.name))
        else:
            return self.function(context, arguments)
        return 0

    def _report(self, context: Context, error: Exception) -> int:
        if isinstance(error, RecursionError):
            error = LimitExceeded("nesting depth limit exceeded")
        elif isinstance(error, MemoryError):
            error = current().share.out_of_memory()
        message = str(error)
        if isinstance(error, OSError):
            message = f"{error.filename}: {error.strerror}" if error.filename else str(error.strerror)
        if isinstance(error, UnknownOption):
            context.notice(f"{message} (see '{self.name} --help' for the supported options)")
        elif isinstance(error, Unsupported | LimitExceeded):
            context.notice(message)
        _flush_quietly(context)
        context.warn(message)
        if isinstance(error, UsageError):
            context.write_error((self.hint or f"Try '{context.name} --help' for more information.") + "\n")
        if isinstance(error, CommandError) and error.status is not None:
            return error.status
        return self.error_status


def _flush_quietly(context: Context) -> None:
    try:
        context.flush()
    except (WriteError, LimitExceeded):
        pass


def command(
    name: str,
    summary: str,
    *,
    usage: str = "[OPTION]... [FILE]...",
    options: str = "",
    parsing: Parsing = "gnu",
    error_status: int = 1,
    version: str = "",
    hint: str = "",
) -> Callable[[Function], Command]:
    """Makes a function a command. See `options.py` for the form of `options`.

    `parsing` is "gnu" (options anywhere), "in_order" (the first operand ends them) or "raw" (all
    arguments are operands, and `options` is only shown). `error_status` is the exit status after
    a usage error, a limit or an `OSError` that the function lets out.
    """
    return lambda function: Command(
        name, summary, usage, options, parsing, error_status, version, function, hint
    )
