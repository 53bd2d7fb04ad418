"""Reads the cells of xlsx and ods workbooks, and writes an xlsx workbook of one sheet."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from html import escape
from typing import NamedTuple, TypeVar
from xml.parsers import expat

from codework_shell.dates import NANOS
from codework_shell.runtime import charge, tick
from codework_shell.streams import CHUNK, Stream

from ...context import CommandError
from ...files.codecs import Damaged, Deflater
from ...files.zip.format import DEFLATED, Archive, Member, NotZip, Writer
from .language.times import Time
from .language.values import parse_number, string
from .sizes import fit_items, fit_text, join
from .table import Row

T = TypeVar("T")

_PLACE = re.compile(r"([A-Z]{1,3})([0-9]{1,7})")
_DATE_FORMATS = {*range(14, 23), 45, 47}
_NOT_A_FIELD = re.compile(r'"[^"]*+"|\[[^\]]*+\]|\\.')
_SERIAL_OF_1970, _SERIAL_OF_1970_FROM_1904 = 25569, 24107

Cells = dict[int, dict[int, str]]
"""The texts that are not empty, by row and column."""


class _Event(NamedTuple):
    """An opening tag, a closing one, whose name starts with "/", or text, which has no name."""

    name: str
    attributes: dict[str, str]
    text: str = ""


def _refuse_doctype(*_: object) -> None:
    raise CommandError("the workbook has a document type declaration, which no spreadsheet writes")


def _count(text: str) -> int:
    if not re.fullmatch("[0-9]{1,9}", text):
        raise CommandError(f"the workbook is damaged: '{text[:40]}' is not a count")
    return int(text)


class Workbook:
    def __init__(self, stream: Stream) -> None:
        try:
            self._archive = Archive(stream)
        except NotZip:
            raise CommandError("the input is not an xlsx or ods workbook") from None
        self._members = {member.name: member for member in self._archive.members}
        self._is_ods = "content.xml" in self._members
        if not self._is_ods and "xl/workbook.xml" not in self._members:
            raise CommandError("the input is not an xlsx or ods workbook")
        self._sheets = (
            self._tags("content.xml", "table") if self._is_ods else self._tags("xl/workbook.xml", "sheet")
        )
        self.names = [sheet.get("name", "") for sheet in self._sheets]

    def _events(self, path: str) -> Iterator[_Event]:
        """Names come without their namespace prefix."""
        events: list[_Event] = []
        parser = expat.ParserCreate()
        parser.StartDoctypeDeclHandler = _refuse_doctype
        parser.StartElementHandler = lambda name, attributes: events.append(
            _Event(
                name.rpartition(":")[2], {key.rpartition(":")[2]: value for key, value in attributes.items()}
            )
        )
        parser.EndElementHandler = lambda name: events.append(_Event("/" + name.rpartition(":")[2], {}))
        parser.CharacterDataHandler = lambda text: events.append(_Event("", {}, text))
        unparsed = 0
        try:
            for data in self._archive.content(self._members[path]) if path in self._members else ():
                for start in range(0, len(data), CHUNK // 4 + 1):
                    parser.Parse(data[start : start + CHUNK // 4 + 1])
                    fit_text(unparsed := 0 if events else unparsed + CHUNK)
                    yield from events
                    events.clear()
                    tick()
            if path in self._members:
                parser.Parse(b"", True)
                yield from events
        except (Damaged, expat.ExpatError, LookupError, ValueError) as error:
            raise CommandError(f"the workbook is damaged: {path}: {error}") from None

    def _tags(self, path: str, name: str) -> list[dict[str, str]]:
        return [event.attributes for event in self._events(path) if event.name == name]

    def rows(self, sheet: int) -> Iterator[Row]:
        """The smallest rectangle that holds every cell."""
        cells = self._ods_cells(sheet) if self._is_ods else self._xlsx_cells(sheet)
        if cells:
            columns = range(min(map(min, cells.values())), max(map(max, cells.values())) + 1)
            fit_items(len(columns))
            for number in range(min(cells), max(cells) + 1):
                row = cells.get(number, {})
                yield [row.get(column, "") for column in columns]

    def _texts(self, path: str, holder: str) -> Iterator[tuple[dict[str, str], str]]:
        """The attributes and the value of each `holder` element of an xlsx part."""
        attributes: dict[str, str] = {}
        parts: list[str] = []
        is_value = is_phonetic = False
        for name, found, text in self._events(path):
            if name == holder:
                attributes, parts = found, []
            elif name == "/" + holder:
                yield attributes, join("", parts)
            elif name == "row" and holder == "c":
                yield {"row": found.get("r", "")}, ""
            elif name in ("rPh", "/rPh"):
                is_phonetic = name == "rPh"
            elif name:
                is_value = name in ("v", "t")
            elif is_value and not is_phonetic:
                parts.append(text)

    def _date_styles(self) -> set[str]:
        formats, styles = set(map(str, _DATE_FORMATS)), None
        for name, attributes, _ in self._events("xl/styles.xml"):
            if name == "numFmt" and re.search(
                "[dmyhs]", _NOT_A_FIELD.sub("", attributes.get("formatCode", "")[:256].lower())
            ):
                formats.add(attributes.get("numFmtId", ""))
            elif name == "cellXfs":
                styles = list[str]()
            elif name == "xf" and styles is not None:
                styles.append(attributes.get("numFmtId", ""))
        return {str(number) for number, style in enumerate(styles or ()) if style in formats}

    def _xlsx_cells(self, sheet: int) -> Cells:
        links = {
            link.get("Id"): link.get("Target", "")
            for link in self._tags("xl/_rels/workbook.xml.rels", "Relationship")
        }
        path = posixpath.normpath(posixpath.join("/xl", links.get(self._sheets[sheet].get("id"), ""))).lstrip(
            "/"
        )
        if path not in self._members:
            raise CommandError(f"the workbook is damaged: it lacks the sheet '{self.names[sheet]}'")
        shared = {str(at): text for at, (_, text) in enumerate(self._texts("xl/sharedStrings.xml", "si"))}
        dated = self._date_styles()
        is_1904 = any(
            tag.get("date1904") in ("1", "true") for tag in self._tags("xl/workbook.xml", "workbookPr")
        )
        cells: Cells = {}
        row = column = 0
        for attributes, text in self._texts(path, "c"):
            column += 1
            if "row" in attributes:
                row, column = _count(attributes["row"]) if attributes["row"] else row + 1, 0
            elif place := _PLACE.fullmatch(attributes.get("r", "")):
                row = int(place[2])
                column = sum((ord(letter) - 64) * 26**at for at, letter in enumerate(reversed(place[1])))
            kind = attributes.get("t", "n")
            if kind in ("s", "b"):
                text = (shared if kind == "s" else {"0": "false", "1": "true"}).get(text, "")
            elif kind == "n" and (value := parse_number(text)) is not None:
                is_date = attributes.get("s") in dated and 0 <= value < 2_900_000
                text = _serial_date(value, is_1904) if is_date else string(value)
            if text:
                cells.setdefault(row, {})[column] = text
        return cells

    def _ods_cells(self, sheet: int) -> Cells:
        cells: Cells = {}
        current: dict[int, str] = {}
        parts: list[str] = []
        opened: dict[str, str] = {}
        table, row, column, rows, depth = -1, 0, 0, 1, 0
        for name, attributes, text in self._events("content.xml"):
            table += name == "table"
            if table != sheet:
                continue
            # Text counts inside a paragraph, unless that is part of a comment.
            depth += {"p": 1, "/p": -1, "annotation": 2, "/annotation": -2}.get(name, 0)
            if name == "table-row":
                current, column, rows = {}, 0, _count(attributes.get("number-rows-repeated", "1"))
            elif name == "/table-row":
                cells.update(_repeated(row, rows, current))
                row += rows
            elif name in ("table-cell", "covered-table-cell"):
                opened, parts = attributes, []
            elif name in ("/table-cell", "/covered-table-cell"):
                typed = (opened[key] for key in ("value", "date-value", "boolean-value") if key in opened)
                repeats = _count(opened.get("number-columns-repeated", "1"))
                current.update(_repeated(column, repeats, next(typed, join("", parts)[1:])))
                column += repeats
            elif depth == 1:
                spaces = " " * min(_count(attributes.get("c", "1")), 1024) if name == "s" else text
                parts.append({"p": "\n", "line-break": "\n", "tab": "\t"}.get(name, spaces))
        return cells


def _repeated(start: int, count: int, value: T) -> dict[int, T]:
    fit_items(start + count if value else 0)
    return dict.fromkeys(range(start, start + count), value) if value else {}


def _serial_date(days: float, is_1904: bool) -> str:
    seconds = round(days * 86400)
    if days < 1:
        return str(Time("time", seconds * NANOS))
    seconds -= (_SERIAL_OF_1970_FROM_1904 if is_1904 else _SERIAL_OF_1970) * 86400
    return str(Time("datetime" if seconds % 86400 else "date", seconds * NANOS))


_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f"{_SCHEMAS}/spreadsheetml/2006/main"
_LINKS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-"
_RELATIONSHIP = (
    f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">'
    f'<Relationship Id="rId1" Type="{_LINKS}/{{}}" Target="{{}}"/></Relationships>'
)
_FIXED_PARTS = {
    "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
    f'<Default Extension="rels" ContentType="{_TYPE}package.relationships+xml"/>'
    '<Override PartName="/xl/workbook.xml"'
    f' ContentType="{_TYPE}officedocument.spreadsheetml.sheet.main+xml"/>'
    '<Override PartName="/xl/worksheets/sheet1.xml"'
    f' ContentType="{_TYPE}officedocument.spreadsheetml.worksheet+xml"/></Types>',
    "_rels/.rels": _RELATIONSHIP.format("officeDocument", "xl/workbook.xml"),
    "xl/_rels/workbook.xml.rels": _RELATIONSHIP.format("worksheet", "worksheets/sheet1.xml"),
    "xl/workbook.xml": f'<workbook xmlns="{_MAIN}" xmlns:r="{_LINKS}">'
    '<sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>',
}
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_FIRST_DOS_DAY = 0x21 << 16


def _sheet(rows: Iterable[Row]) -> Iterator[str]:
    yield f'<worksheet xmlns="{_MAIN}"><sheetData>'
    for number, row in enumerate(rows, 1):
        yield f'<row r="{number}">'
        for cell in row:
            if _NOT_XML.search(cell):
                raise CommandError(
                    f"row {number} has a control character or invalid UTF-8, which xlsx cannot hold"
                )
            text = escape(cell, quote=False).replace("\r", "&#13;")
            yield f'<c t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'
        yield "</row>"
    yield "</sheetData></worksheet>"


def write_xlsx(rows: Iterable[Row], write: Callable[[bytes], None]) -> None:
    archive = Writer(write)
    parts: dict[str, Iterable[str]] = {name: [text] for name, text in _FIXED_PARTS.items()}
    for name, texts in {**parts, "xl/worksheets/sheet1.xml": _sheet(rows)}.items():
        packer, packed = Deflater(6), []
        for text in texts:
            if data := packer.compress(text.encode()):
                charge(len(data))
                packed.append(data)
        packed.append(packer.flush())
        member = Member(name, DEFLATED, 0, _FIRST_DOS_DAY, packer.crc, sum(map(len, packed)), packer.size)
        archive.add(member, iter(packed))
    archive.finish(b"")
