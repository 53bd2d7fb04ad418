"""Expands a prompt string, for `PS4` and `${name@P}`."""

from __future__ import annotations

import functools
import posixpath
import re
import time

from codework_shell.expand import access
from codework_shell.expand.scope import Scope, Text, WordCompiler
from codework_shell.expand.sizes import LONGEST_SETTING
from codework_shell.expand.tilde import abbreviate_home
from codework_shell.formats.escapes import decode_ansi_c
from codework_shell.slices import substitute
from codework_shell.stat import HOSTNAME, USER
from codework_shell.syntax.parser import inner_parser
from codework_shell.tuning import cache_size

_ESCAPE = re.compile(r"\\([0-7]{3}|D\{[^}]{0,200}\}|.)", re.S)
_FIXED = {
    "a": "\a",
    "e": "\x1b",
    "n": "\n",
    "r": "\r",
    "[": "",
    "]": "",
    "\\": "\\",
    "$": "\\$",
    "h": HOSTNAME,
    "H": HOSTNAME,
    "u": USER,
    "s": "bash",
    "v": "5.2",
    "V": "5.2.15",
    "j": "0",
    "l": "tty",
    "!": "1",
    "#": "1",
}
_TIMES = {"d": "%a %b %d", "t": "%H:%M:%S", "T": "%I:%M:%S", "@": "%I:%M %p", "A": "%H:%M"}


def expand_prompt(sh: Scope, prompt: str) -> str:
    text = substitute(_ESCAPE, lambda found: _decode(sh, found[1]), prompt[:LONGEST_SETTING])
    with sh.deeper("prompts"):
        return (_compile_cached if len(text) < 200 else _compile)(sh.word_compiler, text)(sh)


def _compile(compiler: WordCompiler, text: str) -> Text:
    return compiler.text(inner_parser(text).document())


_compile_cached = functools.lru_cache(cache_size(32))(_compile)


def _decode(sh: Scope, escape: str) -> str:
    if escape in "wW":
        folder = abbreviate_home(sh, access.read_text(sh, "PWD") or "")
        return re.sub(r"[$`\\]", r"\\\g<0>", folder if escape == "w" else posixpath.basename(folder) or "/")
    if escape in _TIMES or escape.startswith("D{"):
        form = _TIMES.get(escape) or escape[2:-1] or "%X"
        return time.strftime(form.encode("ascii", "replace").decode(), time.gmtime())
    if len(escape) == 3:
        return decode_ansi_c("\\" + escape)
    return _FIXED.get(escape, "\\" + escape)
