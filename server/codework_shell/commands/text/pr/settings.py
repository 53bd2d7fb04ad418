"""What the options of `pr` come to."""

import re
import sys

from ....text import encode
from ...context import CommandError
from ...options import Arguments
from ...quoting import quote_value
from ..inputs import limit_length

MARGIN_LINES = 5
"""Of the header, and of the trailer."""


def _count(text: str, what: str, least: int = 1) -> int:
    if not re.fullmatch(r"[-+]?[0-9]{1,10}", text) or int(text) < least:
        raise CommandError(f"invalid {what}: {quote_value(text)}")
    return int(text)


def _size(text: str, what: str, least: int = 1) -> int:
    limit_length(size := _count(text, what, least), what)
    return size


def _character_and_count(arguments: Arguments, key: str, default: int) -> tuple[bytes, int]:
    text = encode(arguments.get(key, ""))
    character, digits = (b"\t", text) if text[:1].isdigit() or not text else (text[:1], text[1:])
    return character, _size(digits.decode("latin-1"), f"argument of --{key}") if digits else default


class Settings:
    def __init__(self, arguments: Arguments, files: int) -> None:
        columns = arguments.last_of("NUM", "columns")
        has_columns, self.across = columns is not None, "across" in arguments
        if "merge" in arguments and has_columns:
            raise CommandError("cannot specify number of columns when printing in parallel")
        if "merge" in arguments and self.across:
            raise CommandError("cannot specify both printing across and printing in parallel")
        self.merges = "merge" in arguments
        self.columns = files if self.merges else _size(arguments.get(columns or "", "1"), "number of columns")
        self.title, self.date_format = arguments.get("header"), arguments.get("date-format", "%Y-%m-%d %H:%M")
        self.indent = _size(arguments.get("indent", "0"), "line offset", 0)
        self._read_pages(arguments)
        self._read_numbers(arguments)
        self._read_columns(arguments, has_columns or self.merges)

    def _read_pages(self, arguments: Arguments) -> None:
        first, colon, last = arguments.get("pages", "1").partition(":")
        self.first_page = _count(first, "page range")
        self.last_page = _count(last, "page range", self.first_page) if colon else sys.maxsize
        length = _size(arguments.get("length", "66"), "number of lines")
        omits = arguments.last_of("omit-header", "omit-pagination")
        self.has_margins = not omits and length > 2 * MARGIN_LINES
        self.keeps_feeds = omits != "omit-pagination" or length <= 2 * MARGIN_LINES
        self.feeds = "form-feed" in arguments
        self.spacing = 2 if "double-space" in arguments else 1
        self.body_rows = max((length - 2 * MARGIN_LINES * self.has_margins) // self.spacing, 1)

    def _read_numbers(self, arguments: Arguments) -> None:
        self.is_numbered = "number-lines" in arguments
        self.number_mark, self.digits = _character_and_count(arguments, "number-lines", 5)
        self.number_width = self.digits + (8 - self.digits % 8 if self.number_mark == b"\t" else 1)
        first = arguments.get("first-line-number")
        self.first_number = None if first is None else _count(first, "starting line number", -(2**31))

    def _read_columns(self, arguments: Arguments, has_columns: bool) -> None:
        """`-s` and `-w` are POSIX's, and each changes what the other means."""
        width = "page-width" if "page-width" in arguments else "width"
        self.width = _size(arguments.get(width, "72"), "number of characters")
        is_cut = "page-width" in arguments or (has_columns and "width" in arguments)
        is_posix = "separator" in arguments and "sep-string" not in arguments
        joins = "join-lines" in arguments or (is_posix and has_columns and not is_cut)
        separator = arguments.get("sep-string", arguments.get("separator"))
        if separator is None or (is_posix and not separator and not is_cut):
            separator = "\t" if joins else " "
        elif separator == "\t" and not joins:
            separator = " "
        several = self.columns > 1
        self.separator = encode(separator) if several else b""
        self.cuts = (is_cut or several) and not joins
        self.input_tab, self.input_tab_width = _character_and_count(arguments, "expand-tabs", 8)
        self.output_tab, self.output_tab_width = _character_and_count(arguments, "output-tabs", 8)
        self.expands = "expand-tabs" in arguments or (several and separator != "\t")
        self.makes_tabs = "output-tabs" in arguments or several
        room = self.width - (self.columns - 1) * len(self.separator)
        self.column_width = (room - self.number_width * (self.is_numbered and self.merges)) // self.columns
        if self.column_width < 1:
            raise CommandError("page width too narrow")
