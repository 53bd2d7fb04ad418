"""`set -x`."""

from __future__ import annotations

from codework_shell.expand import access
from codework_shell.expand.errors import ShellError
from codework_shell.expand.operators import plain_integer
from codework_shell.expand.prompt import expand_prompt
from codework_shell.expand.sizes import join
from codework_shell.process.state import State
from codework_shell.runtime import tick
from codework_shell.syntax.quoting import quote_if_needed


def trace(sh: State, text: str) -> None:
    if "xtrace" in sh.options:
        prompt = _prompt(sh)
        fd = plain_integer(access.read_text(sh, "BASH_XTRACEFD"))
        sh.write_error(f"{prompt[:1] * (sh.trace_level - 1)}{prompt}{text}\n", 2 if fd is None else fd)


def trace_words(sh: State, words: list[str]) -> None:
    if "xtrace" in sh.options:
        quoted = []
        for word in words:
            tick()
            quoted.append(quote_if_needed(word))
        trace(sh, join(" ", quoted))


def _prompt(sh: State) -> str:
    prompt = access.read_text(sh, "PS4") or ""
    saved = sh.options, sh.status, sh.substituted
    sh.options -= {"xtrace"}
    try:
        return expand_prompt(sh, prompt)
    except ShellError as error:
        sh.warn(str(error))
        return prompt
    finally:
        sh.options, sh.status, sh.substituted = saved
