"""One line of the output of `pr`. As in GNU's, a byte that is not printable ASCII has no width."""

from collections.abc import Sequence

from ....runtime import tick
from ..inputs import limit_length
from .settings import Settings

_SPACE, _TAB, _BACKSPACE = b" \t\b"


class Row:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._data = bytearray()
        self._position = 0
        self._spaces = 0
        """Held back, since they may become tabs."""

    def of_columns(self, cells: Sequence[tuple[int, bytes]]) -> bytes:
        """Each cell comes with its line's number."""
        settings = self._settings
        for column, (number, text) in enumerate(cells):
            self._start(column, 0)
            label = self._label(number)
            self._put(label + self._fitted(text, settings.number_width * bool(label)))
        return bytes(self._data)

    def of_files(self, number: int, cells: Sequence[bytes]) -> bytes:
        label = self._label(number)
        for column, text in enumerate(cells):
            self._start(column, self._settings.number_width * bool(label))
            self._put(label * (not column) + self._fitted(text, 0))
        return bytes(self._data)

    def _label(self, number: int) -> bytes:
        settings = self._settings
        if not settings.is_numbered:
            return b""
        digits = str(number).encode().rjust(settings.digits)[-settings.digits :]
        if settings.number_mark == b"\t" and settings.columns > 1:
            return digits.ljust(settings.number_width)
        return digits + settings.number_mark

    def _start(self, column: int, lead: int) -> None:
        settings = self._settings
        if not column:
            self._put(b" " * settings.indent)
        else:
            if settings.cuts:
                pitch = settings.column_width + len(settings.separator)
                self._spaces = (
                    settings.indent + lead + column * pitch - len(settings.separator) - self._position
                )
            self._put(settings.separator)
            self._position += sum(not 32 <= byte < 127 for byte in settings.separator)
        self._release_spaces()

    def _fitted(self, text: bytes, width: int) -> bytes:
        """With its tabs expanded, and cut to the column, of which `width` is taken already."""
        settings = self._settings
        if not (settings.cuts or settings.expands):
            return text
        width *= settings.cuts
        fitted = bytearray()
        for byte in text:
            tick()
            piece = bytes([byte])
            if byte == _TAB or piece == settings.input_tab:
                stop = settings.input_tab_width if piece == settings.input_tab else 8
                size = stop - width % stop
                piece = b" " * size if settings.expands else piece
                limit_length(len(fitted))
            else:
                size = _width(byte)
            width = max(width + size, 0)
            if settings.cuts and width > settings.column_width:
                break
            fitted += piece
        return bytes(fitted)

    def _put(self, text: bytes) -> None:
        if not self._settings.makes_tabs:
            self._data += text
            return
        for byte in text:
            tick()
            if byte == _SPACE:
                self._spaces += 1
            else:
                self._release_spaces()
                self._data.append(byte)
                self._position += _width(byte)

    def _release_spaces(self) -> None:
        stop, goal = self._settings.output_tab_width, self._position + max(self._spaces, 0)
        while goal - self._position > 1 and (after := self._position + stop - self._position % stop) <= goal:
            tick()
            self._data += self._settings.output_tab
            self._position = after
        self._data += b" " * (goal - self._position)
        self._position, self._spaces = goal, 0


def _width(byte: int) -> int:
    return -1 if byte == _BACKSPACE else int(32 <= byte < 127)
