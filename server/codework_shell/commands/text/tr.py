"""tr. Like GNU's, it works on bytes."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache

from ...formats.escapes import Code, Escapes
from ...runtime import tick
from ...text import decode, encode
from ...tuning import cache_size
from ..context import CommandError, Context, UsageError
from ..declare import command
from ..options import Arguments
from ..quoting import quote_value

_EVERY_BYTE = bytes(range(256))
_CLASSES = {
    b"alnum": rb"[0-9A-Za-z]",
    b"alpha": rb"[A-Za-z]",
    b"blank": rb"[ \t]",
    b"cntrl": rb"[\0-\x1f\x7f]",
    b"digit": rb"[0-9]",
    b"graph": rb"[!-~]",
    b"lower": rb"[a-z]",
    b"print": rb"[ -~]",
    b"punct": rb"[!-/:-@\[-`{-~]",
    b"space": rb"\s",
    b"upper": rb"[A-Z]",
    b"xdigit": rb"[0-9A-Fa-f]",
}
_ESCAPES = Escapes("abfnrtv", Code.OCTAL_BELOW_400)
_CHARACTER = b"(?:(?>%b)|.)" % _ESCAPES.spelling.encode()
_ELEMENT = re.compile(
    rb"\[:(?P<named>[^\]*]{0,20}?):\]|\[=(?P<equal>%b)=\]|\[(?P<repeated>%b)\*(?P<count>[^\]\\]{0,20})\]"
    rb"|(?P<low>%b)(?:-(?P<high>%b))?" % ((_CHARACTER,) * 4),
    re.DOTALL,
)
_MOST_REPEATS = 4096


@dataclass
class Array:
    members: bytearray = field(default_factory=bytearray)
    classes: dict[int, bytes] = field(default_factory=dict)
    """The names of its classes, by where each starts."""
    fills: list[tuple[int, int]] = field(default_factory=list)
    """Where each `[c*]` stands, and its byte."""
    ends_with_class: bool = False


def _byte(text: bytes) -> int:
    if len(text) == 1:
        return text[0]
    value, _ = _ESCAPES.read(decode(text))
    return text[1] if value is None else encode(value)[0]


def _array(text: str) -> Array:
    array = Array()
    members = array.members
    for found in _ELEMENT.finditer(encode(text)):
        array.ends_with_class = found["named"] is not None
        if array.ends_with_class:
            if found["named"] not in _CLASSES:
                raise CommandError(f"invalid character class {quote_value(decode(found['named']))}")
            array.classes[len(members)] = found["named"]
            members += b"".join(re.findall(_CLASSES[found["named"]], _EVERY_BYTE))
        elif found["equal"]:
            members.append(_byte(found["equal"]))
        elif found["repeated"]:
            if count := _repeat_count(found["count"]):
                members += bytes([_byte(found["repeated"])]) * count
            else:
                array.fills.append((len(members), _byte(found["repeated"])))
        else:
            low, high = _byte(found["low"]), _byte(found["high"] or found["low"])
            if high < low:
                ends = "-".join(chr(end) if 32 <= end < 127 else f"\\{end:03o}" for end in (low, high))
                raise CommandError(f"range-endpoints of '{ends}' are in reverse collating sequence order")
            members += _EVERY_BYTE[low : high + 1]
        tick()
    return array


def _repeat_count(text: bytes) -> int:
    if not re.fullmatch(rb"0[0-7]*|[1-9][0-9]*|", text):
        raise CommandError(f"invalid repeat count {quote_value(decode(text))} in [c*n] construct")
    return min(int(text or b"0", 8 if text[:1] == b"0" else 10), _MOST_REPEATS)


def _table(source: Array, target: Array, complement: bool, truncate: bool) -> bytes:
    old, new = source.members, target.members
    if len(target.fills) > 1:
        raise CommandError("only one [c*] repeat construct may appear in string2")
    for at, byte in target.fills:
        new[at:at] = bytes([byte]) * (len(old) - len(new))
    if set(target.classes.values()) - {b"upper", b"lower"}:
        raise CommandError(
            "when translating, the only character classes that may appear in\nstring2 are 'upper' and 'lower'"
        )
    if not complement and not target.fills:
        for at in target.classes:
            if at <= len(old) and source.classes.get(at) not in (b"upper", b"lower"):
                raise CommandError("misaligned [:upper:] and/or [:lower:] construct")
    if len(old) > len(new) and not truncate:
        if not new:
            raise CommandError("when not truncating set1, string2 must be non-empty")
        if target.ends_with_class:
            raise CommandError(
                "when translating with string1 longer than string2,\n"
                "the latter string must not end with a character class"
            )
        new += new[-1:] * (len(old) - len(new))
    if complement and source.classes and len(set(new)) > 1:
        raise CommandError(
            "when translating with complemented character classes,\n"
            "string2 must map all characters in the domain to one"
        )
    return bytes.maketrans(old[: len(new)], new[: len(old)])


@lru_cache(cache_size(64))
def _plan(
    operands: tuple[str, ...], complement: bool, delete: bool, truncate: bool
) -> tuple[bytes | None, bytes, bytes]:
    """The table, the bytes to delete, and the bytes that `-s` would squeeze."""
    arrays = [_array(operand) for operand in operands]
    source = arrays[0]
    if source.fills:
        raise CommandError("the [c*] repeat construct may not appear in string1")
    if complement:
        source.members = bytearray(_EVERY_BYTE.translate(None, source.members))
    table = None
    if len(arrays) == 2 and not delete:
        table = _table(source, arrays[1], complement, truncate)
    elif arrays[-1].fills:
        raise CommandError("the [c*] construct may appear in string2 only when translating")
    return table, bytes(set(source.members)) if delete else b"", bytes(set(arrays[-1].members))


def _squeezer(members: bytes) -> Callable[[bytes], bytes]:
    """Squeezes chunk after chunk, also where a run spans two."""
    pairs = [(bytes([byte] * 2), bytes([byte])) for byte in members]
    last = b""

    def squeeze(data: bytes) -> bytes:
        nonlocal last
        joined = last + data
        for double, single in pairs:
            while double in joined:
                joined = joined.replace(double, single)
            tick()
        data, last = joined[len(last) :], joined[-1:]
        return data

    return squeeze


def _check_operands(operands: list[str], delete: bool, squeeze: bool) -> None:
    if not operands:
        raise UsageError("missing operand")
    if len(operands) == 1 and delete == squeeze:
        doing = "both deleting and squeezing repeats" if delete else "translating"
        raise UsageError(
            f"missing operand after {quote_value(operands[0])}\nTwo strings must be given when {doing}."
        )
    most = 1 if delete and not squeeze else 2
    if len(operands) > most:
        hint = "\nOnly one string may be given when deleting without squeezing repeats."
        raise UsageError(f"extra operand {quote_value(operands[most])}" + hint * (len(operands) == 2))


@command(
    "tr",
    "Translate, squeeze or delete the bytes of standard input.",
    usage="[OPTION]... STRING1 [STRING2]",
    parsing="in_order",
    options=r"""
    -c, -C, --complement   use all bytes that are not in STRING1
    -d, --delete           delete the bytes in STRING1
    -s, --squeeze-repeats  turn each run of a byte in the last STRING into one
    -t, --truncate-set1    cut STRING1 to the length of STRING2
    A STRING may hold \n and the like, \NNN, A-Z, [:CLASS:], [=C=], [C*] and [C*N].
    """,
)
def tr(context: Context, arguments: Arguments) -> None:
    operands, delete, squeeze = arguments.operands, "delete" in arguments, "squeeze-repeats" in arguments
    _check_operands(operands, delete, squeeze)
    for operand in operands:
        if (len(operand) - len(operand.rstrip("\\"))) % 2:
            context.warn("warning: an unescaped backslash at end of string is not portable")
    table, deleted, squeezed = _plan(
        tuple(operands), "complement" in arguments, delete, "truncate-set1" in arguments
    )
    finish = _squeezer(squeezed) if squeeze else bytes
    try:
        for data in context.chunks(context.stdin):
            context.write(finish(data.translate(table, deleted)))
    except OSError as error:
        raise CommandError(f"read error: {error.strerror}") from None
