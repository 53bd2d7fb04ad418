"""Reads the bodies of here-documents, which follow the line that names them."""

from __future__ import annotations

import re

from codework_shell.runtime import tick
from codework_shell.slices import substitute
from codework_shell.syntax.nodes import Quoted, Redirect, Word
from codework_shell.syntax.words import WordParser

_LINE = re.compile(r"[^\n]*")
_CONTINUED_LINE = re.compile(r"(?>[^\n\\]+|\\.)*+", re.S)
_ESCAPE = re.compile(r"(\\\\)|\\\n")
_DELIMITER_QUOTING = re.compile(r"""\\\n|\\(.)|\$?'([^']*)'|\$?"((?:[^"\\]|\\.)*)\"""", re.S)


def unquote_delimiter(written: str) -> str:
    return _DELIMITER_QUOTING.sub(lambda found: found[found.lastindex] if found.lastindex else "", written)


def read_document(parser: WordParser, redirect: Redirect, in_substitution: bool) -> Word:
    written = redirect.target.text
    delimiter = unquote_delimiter(written)
    literal = delimiter != written.replace("\\\n", "")
    inner = parser.inner("")
    first_line = parser.line - parser.source.endswith("\n", 0, parser.position)
    lines: list[str] = []
    while parser.peek():
        line = _take_line(parser, literal)
        if redirect.operator == "<<-":
            line = line.lstrip("\t")
        if in_substitution and line.startswith(delimiter) and ")" in line[len(delimiter) :]:
            parser.position -= len(line) - len(delimiter)
            break
        parser.accept("\n")
        if line == delimiter:
            break
        lines.append(line + "\n")
    else:
        warning = f"here-document at line {first_line} delimited by end-of-file (wanted `{delimiter}')"
        parser.warnings.append((parser.line - parser.source.endswith("\n"), f"warning: {warning}"))
    inner.source = body = "".join(lines)
    return Word([Quoted(body)], body) if literal else inner.document()


def _take_line(parser: WordParser, literal: bool) -> str:
    tick()
    if literal:
        return parser.take_run(_LINE)
    line = parser.take_run(_CONTINUED_LINE) + "\\" * parser.accept("\\")
    return substitute(_ESCAPE, lambda found: found[1] or "", line) if "\\\n" in line else line
