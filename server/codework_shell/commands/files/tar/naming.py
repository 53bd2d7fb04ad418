"""The names of members: made relative, transformed, stripped and shown."""

import re
from collections.abc import Callable
from stat import filemode

from ....dates import UTC, strftime
from ....patterns import Dialect, Match, PatternError, compile_pattern
from ....runtime import require, tick
from ...context import Context
from ...options import Arguments
from ..describe import local_zone
from ..escapes import c_escaped
from .format import FOLDER, HARD_LINK, LINK, PIPE, Member
from .request import BadUsage

_UNSAFE_START = re.compile(r"(?:.*/)?\.\.(?:/+|$)|/+", re.DOTALL)
_REFERENCE = re.compile(r"\\(.)|(&)|[^\\&]+", re.DOTALL)
_CASES: dict[str, Callable[[str], str]] = {"U": str.upper, "L": str.lower, "E": str}
_KIND_LETTERS = {FOLDER: "d", LINK: "l", HARD_LINK: "h", b"3": "c", b"4": "b", PIPE: "p"}


class _Substitution:
    """One `s/REGEX/REPLACEMENT/FLAGS` of --transform."""

    def __init__(self, regex: str, replacement: str, flags: str) -> None:
        if unknown := flags.strip("gixrRsShH0123456789"):
            raise BadUsage(f"Unknown flag in transform expression: {unknown[0]}")
        try:
            dialect = Dialect.EXTENDED if "x" in flags else Dialect.BASIC
            self._pattern = compile_pattern(regex, dialect, ignore_case="i" in flags)
        except PatternError as error:
            raise BadUsage(f"Invalid transform expression: {error.message}") from None
        self._replacement, self.flags = replacement, flags
        self._first = int("".join(filter(str.isdigit, flags))[:9] or 1)

    def apply(self, name: str) -> str:
        result, done = "", 0
        for number, match in enumerate(self._pattern.finditer(name), 1):
            tick()
            if number >= self._first:
                require(len(result) + len(self._replacement) * (1 + match.end() - match.start()))
                result, done = result + name[done : match.start()] + self._expand(match), match.end()
                if "g" not in self.flags:
                    break
        return result + name[done:]

    def _expand(self, match: Match[str]) -> str:
        result, case, next_case = "", _CASES["E"], _CASES["E"]
        for piece in _REFERENCE.finditer(self._replacement):
            tick()
            letter = "0" if piece[2] else piece[1]
            if letter in _CASES:
                case = _CASES[letter]
            elif letter in ("u", "l"):
                next_case = _CASES[letter.upper()]
            elif text := case(self._reference(match, letter) if letter else piece[0]):
                result, next_case = result + next_case(text[0]) + text[1:], _CASES["E"]
        return result

    def _reference(self, match: Match[str], letter: str) -> str:
        if letter not in "0123456789":
            return letter
        if int(letter) > self._pattern.group_count:
            raise BadUsage("Invalid transform replacement: back reference out of range")
        return match[int(letter)] or ""


def _parse_transform(text: str) -> list[_Substitution]:
    found = []
    while text:
        tick()
        mark = re.escape(text[1:2])
        part = rf"((?>[^\\{mark}]|\\.)*+){mark}"
        match = re.match(rf"s{mark}{part}{part}([^;]*);?", text, re.DOTALL)
        if not match or not mark:
            raise BadUsage("Invalid transform expression")
        found.append(_Substitution(*match.groups()))
        text = text[match.end() :]
    return found


class Naming:
    def __init__(self, context: Context, options: Arguments) -> None:
        self._context, self._options = context, options
        self._absolute = "absolute-names" in options
        self._transforms = [step for text in options.all("transform") for step in _parse_transform(text)]
        strip = options.get("strip-components", "0")
        if not re.fullmatch("[0-9]{1,18}", strip):
            raise BadUsage(f"{strip}: Invalid number of elements")
        self._strip = int(strip)
        self._warned: set[str] = set()
        self._width = 19
        """Of the owner and size together. It only grows, as the listing goes."""

    def relative(self, name: str) -> str:
        """Without a start that would lead out of the folder into which it is extracted."""
        if (
            self._absolute
            or not (name.startswith("/") or ".." in name)
            or not (unsafe := _UNSAFE_START.match(name))
        ):
            return name
        if unsafe[0] not in self._warned:
            self._warned.add(unsafe[0])
            self._context.warn(f"Removing leading `{unsafe[0]}' from member names")
        return name[unsafe.end() :] or "."

    def transformed(self, name: str, unless: str = "R") -> str:
        """`unless` is the flag that exempts this kind of name: R, or S and H for the targets of links."""
        for step in self._transforms:
            if unless not in step.flags:
                name = step.apply(name)
        return name

    def extracted(self, name: str, unless: str = "R") -> str:
        """The path that a member gets, which is "" if nothing is left of it."""
        name = self.relative(name.rstrip("/") or name)
        if self._strip:
            name = "/".join([part for part in name.split("/") if part][self._strip :])
        return self.transformed(name, unless)

    def describe(self, member: Member, name: str, long: bool) -> str:
        name = c_escaped(name)
        if not long:
            return name
        numeric = "numeric-owner" in self._options
        user = member.uid if numeric or not member.user else member.user
        group = member.gid if numeric or not member.group else member.group
        owner, size = f"{user}/{group} ", str(member.size)
        self._width = max(self._width, len(owner) + len(size))
        zone = UTC if "utc" in self._options else local_zone(self._context)
        time = strftime("%F %T" if "full-time" in self._options else "%F %R", member.mtime_ns, zone)
        arrow = {LINK: " -> ", HARD_LINK: " link to "}.get(member.kind)
        mode = _KIND_LETTERS.get(member.kind, "-") + filemode(member.mode)[1:]
        link = arrow + c_escaped(member.target) if arrow else ""
        return f"{mode} {owner}{size.rjust(self._width - len(owner))} {time} {name}{link}"
