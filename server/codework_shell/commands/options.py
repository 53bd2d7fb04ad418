"""Options, declared once in the form in which `--help` shows them, and parsed as GNU getopt does.

    -n, --lines=NUM       an option with a value
        --color[=WHEN]    a value only if attached
    -r, -R, --recursive   several spellings
    -e SCRIPT             no long name
    -NUM                  digits, as in `head -5`; its key is "NUM"

Two spaces end the spellings. The key of an option is its first long name, or else its letter.
A line that does not start with "-" is only text for the reader.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from ..runtime import tick
from ..tuning import cache_size, shortcut_up_to
from .context import UsageError

_FEW_WORDS = shortcut_up_to(100)
_LONGEST_KNOWN = 16
_MOST_KNOWN = cache_size(256)
_SPELLING = re.compile(r"(--[\w-]+|-NUM|-[^\s,\[])(\[|[= ](?=[^\s-]))?[^,]*(?:, |$)")


class UnknownOption(UsageError):
    """It is also a notice, as the real tool may well know the option."""


@dataclass(frozen=True, slots=True)
class Option:
    key: str
    value: Literal["none", "required", "optional"]


class _ManyOperands(list[str]):
    """Ticks for the command that goes through it, however little that does with each."""

    def __iter__(self) -> Iterator[str]:
        for operand in super().__iter__():
            tick()
            yield operand


class Arguments(dict[str, str]):
    """A parsed command line. It maps each option to the value that it was last given, or to ""."""

    __slots__ = ("given", "operands")

    def __init__(self, given: list[tuple[str, str]], operands: list[str]) -> None:
        self.given = given
        """Each option's key and value, in the order of the command line."""
        self.operands = _ManyOperands(operands) if len(operands) > _FEW_WORDS else operands
        self.update(given)

    def all(self, key: str) -> list[str]:
        return [value for name, value in self.given if name == key] if key in self else []

    def last_of(self, *keys: str) -> str | None:
        """Which of some rival options came last."""
        if self.keys().isdisjoint(keys):
            return None
        for name, _ in reversed(self.given):
            if name in keys:
                return name
        return None


class OptionTable:
    def __init__(self, declaration: str) -> None:
        self.short: dict[str, Option] = {}
        self.long = {"help": Option("help", "none"), "version": Option("version", "none")}
        for line in declaration.splitlines():
            if line.lstrip().startswith("-"):
                self._declare(line.strip().partition("  ")[0])
        self._known: dict[str, list[tuple[str, str]]] = {}
        """What words such as `-rn` and `-f2` came to. A loop gives the same ones again and again."""
        self._before_value = {
            f"-{letter}": option.key
            for letter, option in self.short.items()
            if option.value == "required" and letter.isalpha() and len(letter) == 1
        }

    def _declare(self, spellings: str) -> None:
        found: list[tuple[str, str]] = _SPELLING.findall(spellings)
        names = [name for name, _ in found]
        marks = "".join(mark for _, mark in found)
        key = next((name[2:] for name in names if name.startswith("--")), names[0][1:])
        option = Option(key, "optional" if "[" in marks else "required" if marks else "none")
        for name, mark in found:
            if name.startswith("--"):
                self.long[name[2:]] = option
            elif option.value == "optional" and not mark:
                # In `-b, --backup[=CONTROL]` only the long spelling takes the value.
                self.short[name[1:]] = Option(key, "none")
            else:
                self.short[name[1:]] = option

    def parse(self, args: Sequence[str], in_order: bool = False) -> Arguments:
        """With `in_order`, the first operand ends the options."""
        given: list[tuple[str, str]] = []
        operands: list[str] = []
        rest = list(args[::-1])
        while rest:
            word = rest.pop()
            if len(rest) > _FEW_WORDS:
                tick()
            if word[:1] != "-" or word == "-":
                operands.append(word)
                if in_order:
                    break
            elif word in self._known:
                given += self._known[word]
            elif rest and word in self._before_value:
                given.append((self._before_value[word], rest.pop()))
            elif word == "--":
                break
            elif word[1] == "-":
                given.append(self._long(word, rest))
            else:
                before, left = len(given), len(rest)
                self._letters(word, rest, given)
                if len(rest) == left and len(word) < _LONGEST_KNOWN and len(self._known) < _MOST_KNOWN:
                    self._known[word] = given[before:]
        if rest:
            operands += reversed(rest)
        return Arguments(given, operands)

    def _long(self, word: str, rest: list[str]) -> tuple[str, str]:
        name, equals, value = word[2:].partition("=")
        if name not in self.long:
            matches = [known for known in self.long if known.startswith(name)]
            if not matches:
                raise UnknownOption(f"unrecognized option '{word}'")
            if len({self.long[known].key for known in matches}) > 1:
                choices = " ".join(f"'--{known}'" for known in matches)
                raise UsageError(f"option '{word}' is ambiguous; possibilities: {choices}")
            name = matches[0]
        option = self.long[name]
        if equals and option.value == "none":
            raise UsageError(f"option '--{name}' doesn't allow an argument")
        if not equals and option.value == "required":
            if not rest:
                raise UsageError(f"option '--{name}' requires an argument")
            value = rest.pop()
        return option.key, value

    def _letters(self, word: str, rest: list[str], given: list[tuple[str, str]]) -> None:
        letters = word[1:]
        while letters:
            tick()
            letter = letters[0]
            if letter in "0123456789" and "NUM" in self.short:
                after = letters.lstrip("0123456789")
                given.append((self.short["NUM"].key, letters[: len(letters) - len(after)]))
                letters = after
                continue
            option, letters = self.short.get(letter), letters[1:]
            if option is None:
                raise UnknownOption(f"invalid option -- '{letter}'")
            if option.value == "none":
                given.append((option.key, ""))
                continue
            if not letters and option.value == "required":
                if not rest:
                    raise UsageError(f"option requires an argument -- '{letter}'")
                letters = rest.pop()
            given.append((option.key, letters))
            return
