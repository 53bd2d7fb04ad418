"""iconv, with glibc's names and messages over Python's codecs."""

import codecs
import re
import unicodedata
from collections.abc import Iterator
from encodings.aliases import aliases

from ...runtime import tick
from ...tuning import step
from ..context import CommandError, Context
from ..declare import command
from ..options import Arguments
from .inputs import deliver


def _bare(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


_NO_CHARSETS = ("rot_13", "mbcs", "utf_7")
_CODECS = {
    _bare(name): codec
    for alias, codec in aliases.items()
    if not codec.endswith("_codec") and codec not in _NO_CHARSETS
    for name in (alias, codec)
}
_CODECS |= {"": "utf_8", "koi8u": "koi8_u", "cp874": "cp874", "windows874": "cp874", "windows31j": "cp932"}
_CODECS |= {"ucs2": "utf_16_le", "ucs2le": "utf_16_le", "ucs2be": "utf_16_be", "unicode": "utf_16"}
_CODECS |= {"ucs4": "utf_32_be", "ucs4le": "utf_32_le", "ucs4be": "utf_32_be", "mac": "mac_roman"}
_SPELLED = (
    "ß ss æ ae Æ AE œ oe Œ OE ø o Ø O ð d Ð D þ th Þ TH đ d Đ D ł l Ł L ı i ħ h Ħ H µ u € EUR £ GBP ¥ JPY"
)
_SPELLED += (
    " ¢ c © (C) ® (R) ™ (TM) « << » >> ‹ < › > ‘ ' ’ ' ‚ , ‛ ' “ \" ” \" „ ,, ‐ - ‑ - ‒ - – - — -- ― --"
)
_SPELLED += " − - • o · . × x ÷ / ± +/- ¡ ! ← <- → -> ↔ <-> ⇒ => ≤ <= ≥ >= ≠ != ⁄ / ─ - │ | ´ ' \xad -"
_LOOKALIKES = dict(zip(_SPELLED.split(" ")[::2], _SPELLED.split(" ")[1::2], strict=True))
_LOOKALIKES |= {"\ufeff": "", "\u200b": "", "\u2060": "", "¼": " 1/4 ", "½": " 1/2 ", "¾": " 3/4 "}
_STEP = step(4096)


def _transliterate(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    character = error.object[error.start]
    plain = "".join(c for c in unicodedata.normalize("NFKD", character) if not unicodedata.combining(c))
    return _LOOKALIKES.get(character, plain if plain.isascii() else "?"), error.start + 1


codecs.register_error("codework-transliterate", _transliterate)


def _codecs(source: str, target: str) -> tuple[str, str]:
    names = [name.partition("/")[0] for name in (source, target)]
    decoding, encoding = (_CODECS.get(_bare(name)) for name in names)
    if decoding and encoding:
        return decoding, encoding
    if decoding or encoding:
        problem = f"conversion to `{target}' is" if decoding else f"conversion from `{source}' is"
    else:
        problem = f"conversions from `{source}' and to `{target}' are"
    raise CommandError(
        f"{problem} not supported\nTry `iconv --help' or `iconv --usage' for more information."
    )


class Converter:
    def __init__(self, arguments: Arguments) -> None:
        target = arguments.get("to-code", "")
        self._source, encoding = _codecs(arguments.get("from-code", ""), target)
        self._complains = "IGNORE" in target.upper() and "c" not in arguments
        self._skips = self._complains or "c" in arguments
        errors = "codework-transliterate" if "TRANSLIT" in target.upper() else "strict"
        self._encoder = codecs.getincrementalencoder(encoding)(errors)
        self._skipped = False

    def convert(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        decoder, position = codecs.getincrementaldecoder(self._source)(), 0
        for data in (chunk[at : at + _STEP] for chunk in chunks for at in range(0, len(chunk), _STEP)):
            if not position and self._source in ("utf_16", "utf_32") and data[:2] not in _MARKS[self._source]:
                decoder = codecs.getincrementaldecoder(self._source + "_le")()
            position += len(data)
            while data:
                text, bad, data = _decode(decoder, data)
                stop = position - len(data) - len(bad or decoder.getstate()[0])
                yield from self._encode(text, stop)
                if bad:
                    self._refuse(stop)
                tick()
        if position:
            yield self._encoder.encode("", True)
        if decoder.getstate()[0]:
            raise CommandError("incomplete character or shift sequence at end of buffer")
        if self._skipped and self._complains:
            raise CommandError(f"illegal input sequence at position {position}")

    def _encode(self, text: str, stop: int) -> Iterator[bytes]:
        """`stop` is the position in the input at which the text ends."""
        while text:
            try:
                yield self._encoder.encode(text)
                return
            except UnicodeEncodeError as error:
                yield self._encoder.encode(text[: error.start])
                rest = text[error.start :].encode(self._source, "replace")
                self._refuse(stop - len(rest) + len("".encode(self._source)))
                text = text[error.end :]
            tick()

    def _refuse(self, position: int) -> None:
        if not self._skips:
            raise CommandError(f"illegal input sequence at position {position}")
        self._skipped = True


_MARKS = {"utf_16": (b"\xff\xfe", b"\xfe\xff"), "utf_32": (b"\xff\xfe", b"\0\0")}


def _decode(decoder: codecs.IncrementalDecoder, data: bytes) -> tuple[str, bytes, bytes]:
    """The text up to the first invalid sequence, that sequence, and what follows it."""
    held, state = decoder.getstate()
    try:
        return decoder.decode(data), b"", b""
    except UnicodeDecodeError as error:
        whole = held + data
        start = error.start + len(whole) - len(error.object)
        stop = start + error.end - error.start
        decoder.setstate((b"", state))
        return decoder.decode(whole[:start]), whole[start:stop], whole[stop:]


def _converted(context: Context, arguments: Arguments) -> Iterator[bytes]:
    converter = Converter(arguments)
    for operand in arguments.operands or ["-"]:
        try:
            with context.open(operand) as stream:
                yield from converter.convert(context.chunks(stream))
        except OSError as error:
            context.fail(f"cannot open input file `{operand}': {error.strerror}")


@command(
    "iconv",
    "Convert text from one encoding to another.",
    options="""
    -f, --from-code=NAME  the encoding of the input; UTF-8 unless given
    -t, --to-code=NAME    that of the output; add //TRANSLIT for lookalikes, or //IGNORE to skip
    -c                    leave out what cannot be converted
    -o, --output=FILE     write to FILE, and only if all is converted
    -l, --list            list the encodings
    -s, --silent          print no warnings; there are none
    """,
)
def iconv(context: Context, arguments: Arguments) -> None:
    if "list" in arguments:
        for name in sorted(set(_CODECS.values())):
            context.print(name.upper().replace("_", "-").replace("-LE", "LE").replace("-BE", "BE") + "//")
        return
    path = arguments.get("output")
    deliver(context, None if path == "-" else path, _converted(context, arguments))
