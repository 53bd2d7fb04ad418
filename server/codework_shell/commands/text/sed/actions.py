"""What each of sed's commands does."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice

from ....patterns import Match, Pattern
from ....runtime import release, tick
from ....streams import CHUNK, Collector
from ....text import decode, encode
from ...context import CommandError
from ..printable import SPELLINGS
from .addresses import Range, Test
from .replacement import translate
from .state import State, joined, make_room
from .streams import Output
from .syntax import Instruction, Line, RangeState, Substitution

# An action returns None to go on, the index of an instruction to jump to, or one of these to end the cycle.
Action = Callable[[], int | None]
FINISH = sys.maxsize
DISCARD = FINISH - 1
RESTART = FINISH - 2
"""Starts the script again on what is left of the pattern space."""


def action(state: State, instruction: Instruction, selector: Test | None) -> Action:
    name, text = instruction.name, instruction.text
    if name in _WITHOUT_ARGUMENTS:
        return partial(_WITHOUT_ARGUMENTS[name], state)
    if rule := instruction.substitution:
        return partial(_substitute, state, rule, state.files.output(rule.file) if rule.file else None)
    match name:
        case "a":
            return partial(state.appended.append, encode(text))
        case "i":
            return partial(_insert, state, encode(text))
        case "c":
            return partial(_change, state, encode(text), selector)
        case "b":
            return lambda: instruction.target
        case "t" | "T":
            return partial(_branch_if, state, name == "t", instruction.target)
        case "q" | "Q":
            return partial(_quit, state, name == "q", instruction.number or 0)
        case "l":
            width = instruction.number
            return partial(_list, state, state.settings.line_length if width is None else width)
        case "r" if instruction.start == Line(0) and not instruction.stop:
            return partial(state.copy_file, text)
        case "r":
            return partial(state.appended.append, text)
        case "R":
            return partial(_append_line_of, state, text)
        case "w" | "W":
            return partial(_write if name == "w" else _write_first_line, state, state.files.output(text))
        case "e":
            return partial(_execute, state, text)
        case "y":
            return partial(_translate, state, instruction.translation)
    # Entering a block is only going on.
    return lambda: None


def _substitute(state: State, rule: Substitution, file: Output | None) -> None:
    pattern, text, replacement = state.use(rule.pattern), bytes(state.space), rule.replacement
    if replacement.highest_group > pattern.group_count:
        message = f"invalid reference \\{replacement.highest_group} on `s' command's RHS"
        raise CommandError(f"-e expression #1, char 0: {message}")
    if pattern.required not in text or (result := substituted(text, pattern, rule)) is None:
        return
    state.space, state.replaced = result, True
    if rule.evaluates:
        _execute(state, "")
    if rule.prints:
        state.show()
    if file:
        _write(state, file)


def substituted(text: bytes, pattern: Pattern, rule: Substitution) -> bytes | None:
    """For a text that holds what the pattern requires. None if nothing is replaced."""
    new = rule.replacement.constant
    if pattern.is_plain and new is not None and rule.occurrence == 1 and len(text) * (len(new) + 1) < CHUNK:
        return text.replace(pattern.required, new, -1 if rule.every else 1)
    matches: Iterable[Match[bytes]]
    if rule.every or rule.occurrence > 1:
        matches = islice(pattern.finditer(text), rule.occurrence - 1, None if rule.every else rule.occurrence)
    else:
        matches = filter(None, [pattern.search(text)])
    result, done, found = bytearray(), 0, None
    for found in matches:
        piece = rule.replacement.expand(found)
        tick()
        make_room(len(result) + len(piece))
        result += text[done : found.start()]
        result += piece
        done = found.end()
    if found is None:
        return None
    tick()
    result += text[done:]
    tick()
    return bytes(result)


def _execute(state: State, command: str) -> None:
    """Runs a command and writes its output; or runs the pattern space, which its output replaces."""
    collector = Collector()
    state.context.run(["sh", "-c", command or decode(state.space)], stdout=collector)
    result = collector.value()
    release(len(result))
    if command:
        state.output.text(result)
    else:
        state.space = result.removesuffix(state.settings.end)


def _insert(state: State, text: bytes) -> None:
    if text:
        state.output.line(text[:-1])


def _change(state: State, text: bytes, selector: Test | None) -> int:
    if not (isinstance(selector, Range) and selector.progress is RangeState.ACTIVE):
        _insert(state, text)
    return DISCARD


def _branch_if(state: State, wanted: bool, target: int) -> int | None:
    replaced, state.replaced = state.replaced, False
    return target if replaced == wanted else None


def _quit(state: State, printing: bool, status: int) -> int:
    state.exit_status = status & 0xFF
    if printing:
        # As in GNU sed, `q` always ends the last line.
        state.appended.append(b"")
        return FINISH
    state.appended.clear()
    return DISCARD


def _list(state: State, width: int) -> None:
    row: list[str] = []
    length = 0
    for byte in state.space:
        tick()
        spelling = SPELLINGS[byte]
        if width and length + len(spelling) >= width:
            state.output.text("".join(row).encode() + b"\\\n")
            row, length = [], 0
        row.append(spelling)
        length += len(spelling)
    state.output.line("".join(row).encode() + b"$")


def _append_line_of(state: State, name: str) -> None:
    if line := state.files.next_line(name):
        state.appended.append(line)


def _write(state: State, output: Output) -> None:
    output.line(state.space, state.terminated)


def _write_first_line(state: State, output: Output) -> None:
    cut = state.space.find(state.settings.end)
    output.line(state.space if cut < 0 else state.space[:cut], cut >= 0 or state.terminated)


def _translate(state: State, table: dict[int, int]) -> None:
    state.space = translate(state.space, lambda _: table)


def _delete_first_line(state: State) -> int:
    cut = state.space.find(state.settings.end)
    if cut < 0:
        return DISCARD
    state.space = state.space[cut + 1 :]
    return RESTART


def _next(state: State) -> int | None:
    if state.input.at_last_line():
        return FINISH
    if not state.settings.quiet:
        state.show()
    state.space = state.read_line() or b""
    return None


def _append_next(state: State) -> int | None:
    if state.input.at_last_line():
        return DISCARD if state.settings.posix else FINISH
    state.space = joined(state.space, state.settings.end, state.read_line() or b"")
    return None


def _get(state: State) -> None:
    state.space, state.terminated = bytes(state.hold), state.hold_terminated


def _append_hold(state: State) -> None:
    state.space = joined(state.space, state.settings.end, state.hold)
    state.terminated = state.hold_terminated


def _hold(state: State) -> None:
    state.hold, state.hold_terminated = bytes(state.space), state.terminated


def _append_to_hold(state: State) -> None:
    state.hold = joined(state.hold, state.settings.end, state.space)
    state.hold_terminated = state.terminated


def _exchange(state: State) -> None:
    state.space, state.hold = state.hold, state.space
    state.terminated, state.hold_terminated = state.hold_terminated, state.terminated


def _empty(state: State) -> None:
    state.space = b""


_WITHOUT_ARGUMENTS: dict[str, Callable[[State], int | None]] = {
    "=": lambda state: state.output.line(b"%d" % state.input.number),
    "d": lambda state: DISCARD,
    "D": _delete_first_line,
    "F": lambda state: state.output.line(encode(state.input.name)),
    "g": _get,
    "G": _append_hold,
    "h": _hold,
    "H": _append_to_hold,
    "n": _next,
    "N": _append_next,
    "p": State.show,
    "P": lambda state: _write_first_line(state, state.output),
    "x": _exchange,
    "z": _empty,
}
