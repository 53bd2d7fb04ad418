"""Runs a yq expression over the documents of some files."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain

from codework_shell.commands.context import Context
from codework_shell.commands.declare import command
from codework_shell.commands.options import Arguments
from codework_shell.text import decode, encode

from ..jq.memory import concatenate, gather
from . import formats
from .errors import YqError, describe_failure
from .evaluation import Run
from .formats import Format
from .formats.toml_edits import keep_layout
from .nodes import Node, Origin, dismantle, null, walk
from .options import OPTIONS, CommandLine, parse_command_line
from .printer import Printer, Sink, splitter
from .rules import compile_source, root_environment, root_scope
from .scalars import STR

_VERSION = "yq (https://github.com/mikefarah/yq/) version v4.53.2"
_AUTOMATIC = ("auto", "a", "")
#: What YAML 1.1 would read as a boolean: these keep their quotes.
_OLD_BOOLEANS = ("y", "yes", "n", "no", "on", "off")


def _read(context: Context, path: str) -> str:
    try:
        with context.open(path) as stream:
            return decode(stream.read_all())
    except OSError as error:
        raise YqError(describe_failure(error, path)) from None


def _is_file(context: Context, path: str) -> bool:
    found = context.fs.probe(path)
    return found is not None and not found.is_dir


def _expression_and_files(context: Context, line: CommandLine, operands: list[str]) -> tuple[str, list[str]]:
    """The first operand is the expression, unless it is the name of a file."""
    if "from-file" in line.values:
        return _read(context, line.values["from-file"]), operands
    if "expression" in line.values or not operands or operands[0] == "-":
        return line.values.get("expression", ""), operands
    if not _is_file(context, operands[0]):
        return operands[0], operands[1:]
    return (_read(context, operands[0]), operands[1:]) if operands[0].endswith(".yq") else ("", operands)


def _check(line: CommandLine, files: list[str]) -> None:
    if line.is_on("inplace") and files[:1] in ([], ["-"]):
        raise YqError("write in place flag only applicable when giving an expression and at least one file")
    if line.is_on("inplace") and line.values.keys() & {"split-exp", "split-exp-file"}:
        raise YqError("write in place cannot be used with split file")
    if line.is_on("null-input") and files:
        raise YqError("cannot pass files in when using null-input flag")
    if line.values.get("front-matter", "extract") not in ("extract", "process"):
        raise YqError("the front matter flag takes extract or process")


def _formats(line: CommandLine, files: list[str]) -> tuple[Format, Format]:
    source = line.values.get("input-format", "")
    output = "json" if line.is_on("tojson") else line.values.get("output-format", "")
    if source in _AUTOMATIC:
        implied = formats.of_file(files[0] if files else "")
        return implied, implied if output in _AUTOMATIC else formats.named(output)
    return formats.named(source), formats.YAML if output in _AUTOMATIC else formats.named(output)


def _prettify(root: Node) -> None:
    for node in walk(root, keys=True):
        if node.tag != STR or node.value.lower() not in _OLD_BOOLEANS:
            node.style, node.shows_tag = "", False


class _Job:
    """One command line's work."""

    def __init__(self, context: Context, line: CommandLine) -> None:
        mode, *rest = line.operands or [""]
        has_mode = mode in ("e", "eval", "ea", "eval-all")
        self._together = has_mode and mode in ("ea", "eval-all")
        self._expression, self._files = _expression_and_files(
            context, line, rest if has_mode else line.operands
        )
        _check(line, self._files)
        self._context = context
        self._line = line
        self._input, self._output = _formats(line, self._files)
        self._run = Run(context, line.settings(context, self._output.name in ("yaml", "props")))
        #: What follows the front matter, if it is to be kept.
        self._appendix = ""

    def run(self) -> None:
        line, settings = self._line, self._run.settings
        code = compile_source(root_scope(), self._expression, settings)
        with self._destination() as write:
            sink = self._splitter() or (lambda node, text: write(text))
            printer = Printer(self._output, settings, sink, line.is_on("nul-output"))
            for batch in self._batches():
                for result in code(batch, root_environment(self._run)):
                    if line.is_on("prettyPrint"):
                        _prettify(result)
                    printer.print(result)
                for document in batch:
                    dismantle(document)
            write(self._appendix)
            if line.is_on("exit-status") and not printer.matched:
                raise YqError("no matches found")

    @contextmanager
    def _destination(self) -> Iterator[Callable[[str], None]]:
        """With `-i`, the file is replaced only once everything has succeeded."""
        if not self._line.is_on("inplace"):
            yield lambda text: self._context.write(encode(text))
            return
        parts: list[str] = []
        yield parts.append
        written = concatenate(parts)
        if self._input.name == self._output.name == "toml" and not self._line.is_on("prettyPrint"):
            written = keep_layout(_read(self._context, self._files[0]), written, self._run.settings)
        self._context.fs.write_bytes(self._files[0], encode(written))

    def _splitter(self) -> Sink | None:
        values = self._line.values
        expression = (
            _read(self._context, values["split-exp-file"])
            if "split-exp-file" in values
            else values.get("split-exp")
        )
        return splitter(self._run, expression, self._output) if expression else None

    def _batches(self) -> Iterator[list[Node]]:
        """The inputs of the expression. With no documents at all, there is a null one."""
        documents = iter(()) if self._line.is_on("null-input") else self._documents()
        first = next(documents, None) or null("")
        if self._together:
            yield gather(chain([first], documents))
        else:
            yield from ([document] for document in chain([first], documents))

    def _documents(self) -> Iterator[Node]:
        settings = self._run.settings
        for file_index, path in enumerate(self._files or ["-"]):
            source = _read(self._context, path)
            if not file_index and "front-matter" in self._line.values:
                source = self._front_matter(source)
            try:
                for number, root in enumerate(self._input.read(source, settings)):
                    root.own_origin, root.together = Origin(path, file_index, number), self._together
                    yield root
            except YqError as error:
                raise YqError(f"bad file '{path}': {error}") from None
            if self._together:
                # The comments of later files go on their nodes, so that a merge carries them along.
                settings = replace(settings, header_preprocess=False)

    def _front_matter(self, source: str) -> str:
        end = match.start() + 1 if (match := re.search(r"\n---", source)) else len(source)
        if self._line.values["front-matter"] == "process":
            self._appendix = source[end:]
        return source[:end]


@command(
    "yq",
    "Apply an expression to YAML, JSON, TOML, CSV, XML or properties, as Mike Farah's yq 4 does.",
    usage="[eval|eval-all] [OPTION]... [EXPRESSION] [FILE]...",
    options=OPTIONS,
    parsing="raw",
    version=_VERSION,
)
def yq(context: Context, _: Arguments) -> int:
    try:
        line = parse_command_line(context)
        if line.is_on("help") or line.is_on("version"):
            context.print(yq.help().rstrip() if line.is_on("help") else _VERSION)
        else:
            _Job(context, line).run()
    except YqError as error:
        context.write_error(f"Error: {error}\n")
        return 1
    return 0
