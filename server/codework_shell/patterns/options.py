"""The dialects, and the switches that change what a pattern means."""

from enum import Enum, auto
from typing import NamedTuple


class Dialect(Enum):
    FIXED = auto()
    BASIC = auto()  # glibc's regcomp: expr, find.
    EXTENDED = auto()  # glibc's regcomp: bash's =~, find.
    GREP_BASIC = auto()
    GREP_EXTENDED = auto()
    SED_BASIC = auto()
    SED_EXTENDED = auto()
    AWK = auto()
    EMACS = auto()  # The default of find -regex.
    PERL = auto()  # PCRE2, as in grep -P: \w, \d and \b know only ASCII.
    PERL_UNICODE = auto()  # PCRE2, as in rg -P.
    ONIGURUMA = auto()  # jq.
    RUST = auto()  # rg and xan: no backreferences or lookaround.

    # Options are the key of a cache, and the hash of `Enum` is written in Python.
    __hash__ = object.__hash__


PERL_FAMILY = frozenset({Dialect.PERL, Dialect.PERL_UNICODE, Dialect.ONIGURUMA, Dialect.RUST})


class Extent(Enum):
    """What a match must cover."""

    ANY = auto()
    WORD = auto()
    LINE = auto()
    TEXT = auto()

    __hash__ = object.__hash__


class Options(NamedTuple):
    dialect: Dialect
    ignore_case: bool = False
    multiline: bool = False
    dot_all: bool = False
    verbose: bool = False
    longest: bool = False
    extent: Extent = Extent.ANY
    # The text is many lines, and the pattern is to match as it would in each of them alone.
    by_line: bool = False
    # As in the C locale, each byte of the pattern and of a text that is bytes is a character.
    bytewise: bool = False
    # For POSIX dialects: as with `multiline`, only a newline matches a newline, but anchors do not see it.
    stops_at_newline: bool = False
