"""Reads sqlite3's input: SQL, and dot commands."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import apsw

from ....errors import LimitExceeded
from ....formats.escapes import Code, Escapes
from ....runtime import charge, release, tick
from ....streams import Stream
from ....text import decode
from ...context import Unsupported
from . import schema, settings
from .importing import import_file
from .result import SqlError
from .session import Exit, Failed, Session
from .statements import is_complete, skip_blank
from .values import literal

_WORD = re.compile(r""""((?>[^"\\]|\\.)*+)"?|'([^']*)'?|(\S+)""")
_ESCAPES = Escapes("abfnrtv\\\"'", Code.OCTAL)
_DEEPEST_READ = 25


def run_stream(session: Session, stream: Stream) -> bool:
    """Returns whether all went well. It goes on after an error, unless `.bail` is on."""
    pending: list[str] = []
    first_line, well = 0, True
    for number, line in enumerate(_lines(session, stream), 1):
        tick()
        if pending or not (line.startswith((".", "#")) or skip_blank(line) == len(line)):
            first_line = first_line if pending else number
            pending.append(line if pending else line.lstrip())
            charge(len(line))
            if not (_may_end(line) and is_complete("\n".join(pending))):
                continue
            well &= _run_pending(session, pending, first_line)
        else:
            session.echo(line)
            well &= not line.startswith(".") or run_dot_command(session, line)
        if not well and session.switches["bail"]:
            return False
    return (not pending or _run_pending(session, pending, first_line)) and well


def _lines(session: Session, stream: Stream) -> Iterator[str]:
    for batch in session.context.line_batches(stream):
        for line in batch:
            yield decode(line).removesuffix("\r")


def _may_end(line: str) -> bool:
    return line.rstrip().endswith((";", "*/")) or (";" in line and "--" in line)


def _run_pending(session: Session, pending: list[str], line: int) -> bool:
    sql = "\n".join(pending)
    pending.clear()
    release(len(sql))
    if skip_blank(sql) == len(sql):
        return True
    session.echo(sql)
    try:
        session.run_sql(sql)
        if session.switches["changes"]:
            session.write("changes: {}   total_changes: {}\n".format(*session.database.changes))
    except SqlError as error:
        session.error(f"{'Runtime' if error.prepared else 'Parse'} error near line {line}: {error}")
        return False
    finally:
        session.end_once()
    return True


def run_dot_command(session: Session, line: str) -> bool:
    name, *words = [_word(match) for match in _WORD.finditer(line, 1)] or [""]
    command = next((found for key, found in _COMMANDS.items() if name and key.startswith(name)), None)
    was_once = session.once
    try:
        if command is None:
            session.context.notice(f"the dot command .{name} is not supported (see .help)")
            raise Failed(f'Error: unknown command or invalid arguments:  "{name}". Enter ".help" for help')
        if len(words) < command.least:
            raise Failed(f"Usage: .{next(key for key in _COMMANDS if key.startswith(name))} {command.usage}")
        command.run(session, words)
    except Failed as error:
        if str(error):
            session.error(str(error))
    except (SqlError, Unsupported) as error:
        if isinstance(error, Unsupported):
            session.context.notice(str(error))
        session.error(f"Error: {error}")
    else:
        return True
    finally:
        if was_once:
            session.end_once()
    return False


def _word(match: re.Match[str]) -> str:
    if match[2] is not None:
        return match[2]
    return _ESCAPES.decode(match[1] or match[3] or "", lambda letter: letter or "\\")


def _read(session: Session, words: list[str]) -> None:
    if session.depth >= _DEEPEST_READ:
        raise LimitExceeded(f".read nesting limit exceeded ({_DEEPEST_READ})")
    session.depth += 1
    try:
        with session.open_input(words[0]) as stream:
            if not run_stream(session, stream):
                raise Failed
    finally:
        session.depth -= 1


def _output(once: bool, session: Session, words: list[str]) -> None:
    bar = next((at for at, word in enumerate(words) if word.startswith("|")), len(words))
    options, (path, *_) = schema.split_options([*words[:bar], " ".join(words[bar:]) or "stdout"], "bom")
    session.redirect(path, once)
    session.write("\ufeff" * ("bom" in options))


def _open(session: Session, words: list[str]) -> None:
    options, (name, *_) = schema.split_options([*words, ":memory:"], "new", "readonly")
    session.close_database()
    session.name, session.read_only = name, "readonly" in options
    if "new" in options and name != ":memory:" and session.context.fs.probe(name):
        session.context.fs.unlink(name)
    session.database.rows("SELECT 1")


def _copy_database(restore: bool, session: Session, words: list[str]) -> None:
    *schemas, path = schema.split_options(words)[1]
    if restore and not session.context.fs.probe(path):
        raise Failed(f'Error: cannot open "{path}"')
    session.database.copy(schemas[0] if schemas else "main", path, restore)


def _shell(session: Session, words: list[str]) -> None:
    line = " ".join(f'"{word}"' if " " in word else word for word in words)
    if status := session.context.run(["sh", "-c", line]):
        session.error(f"System command returns {status << 8}")


def _parameter(session: Session, words: list[str]) -> None:
    parameters = session.database.parameters
    match words:
        case ["set", name, text]:
            try:
                parameters[name[1:]] = session.database.rows(f"SELECT ({text})")[0][0]
            except SqlError:
                parameters[name[1:]] = text
        case ["unset", name]:
            parameters.pop(name[1:], None)
        case ["list"]:
            for name, value in parameters.items():
                session.write(f":{name} {literal(value)}\n" * (value is not None))
        case ["clear"]:
            parameters.clear()
        case _ if words != ["init"]:
            raise Failed("Usage: .parameter set NAME VALUE | unset NAME | list | clear | init")


def _timeout(session: Session, words: list[str]) -> None:
    session.database.busy_seconds = settings.integer(words[0] if words else "0") / 1000


def _exit(_: Session, words: list[str]) -> None:
    raise Exit(settings.integer(words[0]) if words else 0)


def _help(session: Session, words: list[str]) -> None:
    for name, command in sorted(_COMMANDS.items()):
        if not words or name.startswith(words[-1].lstrip(".")):
            session.write(f".{name + ' ' + command.usage:27} {command.summary}\n")


class _DotCommand(NamedTuple):
    run: Callable[[Session, list[str]], None]
    least: int
    usage: str
    summary: str


def _switch(name: str, summary: str) -> _DotCommand:
    return _DotCommand(partial(settings.switch, name), 1, "on|off", summary)


# An abbreviation stands for the first name that it starts.
_COMMANDS = {
    "backup": _DotCommand(partial(_copy_database, False), 1, "?DB? FILE", "Copy a database to FILE"),
    "bail": _switch("bail", "Stop after an error"),
    "changes": _switch("changes", "Show how many rows each statement changes"),
    "databases": _DotCommand(schema.databases, 0, "", "List the attached databases"),
    "dump": _DotCommand(schema.dump, 0, "?PATTERN...?", "Write the database as SQL"),
    "echo": _switch("echo", "Show each command"),
    "eqp": _switch("eqp", "Show the plan of each query"),
    "exit": _DotCommand(_exit, 0, "?STATUS?", "Stop"),
    "fullschema": _DotCommand(schema.full_schema, 0, "", "Show the CREATE statements and the statistics"),
    "headers": _DotCommand(settings.headers, 1, "on|off", "Show the names of columns"),
    "help": _DotCommand(_help, 0, "?NAME?", "List the dot commands"),
    "import": _DotCommand(
        import_file, 2, "FILE TABLE", "Load a table; takes --csv, --ascii, --skip N, --schema S"
    ),
    "indexes": _DotCommand(schema.indexes, 0, "?TABLE?", "List indexes"),
    "indices": _DotCommand(schema.indexes, 0, "?TABLE?", "The same as .indexes"),
    "mode": _DotCommand(settings.mode, 0, "?MODE? ?OPTIONS?", "Set the output mode"),
    "nullvalue": _DotCommand(settings.null_value, 1, "STRING", "Show NULL as STRING"),
    "output": _DotCommand(partial(_output, False), 0, "?FILE?", "Send output to FILE, or to |COMMAND"),
    "once": _DotCommand(partial(_output, True), 1, "FILE", "Send the next output to FILE"),
    "open": _DotCommand(_open, 0, "?OPTIONS? ?FILE?", "Open another database; takes --new, --readonly"),
    "parameter": _DotCommand(
        _parameter, 1, "set NAME VALUE", "Bind a named parameter; also unset, list, clear"
    ),
    "print": _DotCommand(
        lambda session, words: session.write(" ".join(words) + "\n"), 0, "TEXT...", "Print TEXT"
    ),
    "quit": _DotCommand(_exit, 0, "", "Stop"),
    "read": _DotCommand(_read, 1, "FILE", "Run the commands in FILE"),
    "restore": _DotCommand(partial(_copy_database, True), 1, "?DB? FILE", "Copy FILE over a database"),
    "schema": _DotCommand(schema.schema, 0, "?PATTERN?", "Show the CREATE statements"),
    "save": _DotCommand(partial(_copy_database, False), 1, "FILE", "The same as .backup"),
    "separator": _DotCommand(settings.separator, 1, "COL ?ROW?", "Set the separators"),
    "shell": _DotCommand(_shell, 1, "COMMAND...", "Run a command"),
    "show": _DotCommand(settings.show, 0, "", "Show the settings"),
    "system": _DotCommand(_shell, 1, "COMMAND...", "The same as .shell"),
    "tables": _DotCommand(schema.tables, 0, "?PATTERN?", "List tables and views"),
    "timeout": _DotCommand(_timeout, 0, "MS", "Wait so long for another writer, instead of 5 seconds"),
    "timer": _switch("timer", "Show how long each statement takes"),
    "version": _DotCommand(
        lambda session, _: session.write(f"SQLite {apsw.sqlite_lib_version()} {apsw.sqlite3_sourceid()}\n"),
        0,
        "",
        "Show the version",
    ),
    "width": _DotCommand(settings.width, 0, "N...", "Set the widths of columns; a negative one aligns right"),
}
