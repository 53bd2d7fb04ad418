"""Redirections. Each entry of a shell's descriptor table holds one reference to its stream."""

from __future__ import annotations

import errno
from collections.abc import Callable

from codework_shell.expand import access, fields, words
from codework_shell.expand.errors import AssignmentError, ShellError
from codework_shell.expand.scope import Text
from codework_shell.process import traps
from codework_shell.process.state import MAX_DESCRIPTORS, Located, Run, State
from codework_shell.runtime import notice, tick
from codework_shell.streams import Source, Stream, os_error
from codework_shell.syntax.nodes import Redirect, Word
from codework_shell.text import encode

_MODES = {"<": "r", ">": "w", ">|": "w", ">>": "a", "<>": "c+", "&>": "w", "&>>": "a", ">&": "w"}

Saved = list[tuple[int, Stream | None]]
"""What the descriptors were before, oldest change first."""
Apply = Callable[[State, Saved], None]


class _Failure(Exception):
    pass


def install(sh: State, fd: int, stream: Stream | None) -> None:
    """Makes `fd` the given stream, whose reference it takes over, or closes it."""
    fds = sh.files.fds
    old = fds.pop(fd, None)
    if stream:
        fds[fd] = stream
    if old:
        old.close()


def install_high(sh: State, stream: Stream) -> int:
    """Gives a stream a descriptor where bash puts those of process substitutions."""
    fds = sh.files.fds
    fd = next((fd for fd in range(63, 9, -1) if fd not in fds), 0) or max(fds) + 1
    fds[fd] = stream
    return fd


def restore(sh: State, saved: Saved) -> None:
    while saved:
        install(sh, *saved.pop())


def keep(saved: Saved) -> None:
    """Makes the changes permanent, for `exec`."""
    while saved:
        if stream := saved.pop()[1]:
            stream.close()


def compile_redirects(redirects: list[Redirect]) -> Callable[[State, Saved], bool]:
    """What applies them in order. It reports a failure, and then returns False."""
    steps = [_compile(redirect) for redirect in redirects]

    def apply(sh: State, saved: Saved) -> bool:
        try:
            for step in steps:
                tick()
                step(sh, saved)
        except (_Failure, AssignmentError) as error:
            sh.warn(str(error))
            return False
        return True

    return apply


def compile_redirected(command: Located, redirects: list[Redirect], body: Run) -> Run:
    apply = compile_redirects(redirects)

    def run(sh: State) -> int:
        saved: Saved = []
        sh.command = command
        try:
            if apply(sh, saved):
                return body(sh)
        except ShellError as error:
            raise error.reported(sh) from None
        finally:
            restore(sh, saved)
        return traps.finish(sh, 1)

    return run


def _compile(redirect: Redirect) -> Apply:
    operator, source = redirect.operator, redirect.source
    if source is None:
        source = 0 if operator[0] == "<" else 1
    if redirect.document is not None:
        return _from_text(source, words.compile_text(redirect.document), "")
    if operator == "<<<":
        return _from_text(source, words.compile_text(redirect.target), "\n")
    target = _compile_target(redirect.target)
    if operator in ("<&", ">&"):
        may_be_file = operator == ">&" and source == 1
        return lambda sh, saved: _duplicate(sh, saved, source, target(sh), redirect.target, may_be_file)
    if operator[0] == "&":
        return lambda sh, saved: _both_outputs(sh, saved, _open(sh, operator, target(sh)))
    return lambda sh, saved: _replace(sh, saved, source, _open(sh, operator, target(sh)))


def _compile_target(word: Word) -> Callable[[State], str]:
    expand = fields.compile_fields([word])

    def target(sh: State) -> str:
        found = expand(sh)
        if len(found) != 1:
            raise _Failure(f"{word.text}: ambiguous redirect")
        return found[0]

    return target


def _from_text(source: int | str, text: Text, end: str) -> Apply:
    def apply(sh: State, saved: Saved) -> None:
        _replace(sh, saved, source, Source(encode(text(sh) + end)))

    return apply


def _open(sh: State, operator: str, path: str) -> Stream:
    if operator in (">", "&>", ">&") and "noclobber" in sh.options:
        existing = sh.files.probe(path)
        if existing and existing.is_file:
            raise _Failure(f"{path}: cannot overwrite existing file")
    try:
        return sh.files.open(path, _MODES[operator])
    except OSError as error:
        if path.startswith(("/dev/tcp/", "/dev/udp/")):
            notice("bash: a virtual sandbox has no network")
        raise _Failure(f"{path}: {error.strerror}") from None


def _both_outputs(sh: State, saved: Saved, stream: Stream) -> None:
    _replace(sh, saved, 1, stream)
    _replace(sh, saved, 2, stream.retain())


def _replace(sh: State, saved: Saved, source: int | str, stream: Stream | None) -> None:
    fds = sh.files.fds
    if isinstance(source, str):
        _named(sh, saved, source, stream)
    elif source >= MAX_DESCRIPTORS and stream:
        stream.close()
        raise _bad_descriptor(source)
    else:
        saved.append((source, fds.pop(source, None)))
        if stream:
            fds[source] = stream


def _named(sh: State, saved: Saved, variable: str, stream: Stream | None) -> None:
    """`{name}>file` picks a free descriptor, which outlasts the command. `{name}>&-` closes it."""
    target = access.parse_target(variable)
    assert target
    if stream is None:
        number = access.read(sh, *target)
        if not isinstance(number, str) or not _is_descriptor(number):
            raise _Failure(f"{variable}: ambiguous redirect")
        install(sh, int(number), None)
        return
    with stream:
        fd = next((fd for fd in range(10, MAX_DESCRIPTORS) if fd not in sh.files.fds), None)
        if fd is None:
            raise _Failure(f"redirection error: cannot duplicate fd: {os_error(errno.EMFILE).strerror}")
        access.assign(sh, target.name, str(fd), target.subscript)
        sh.files.fds[fd] = stream.retain()
        if "varredir_close" in sh.options:
            saved.append((fd, None))


def _is_descriptor(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 10


def _bad_descriptor(name: object) -> _Failure:
    return _Failure(f"{name}: Bad file descriptor")


def _duplicate(sh: State, saved: Saved, source: int | str, text: str, word: Word, may_be_file: bool) -> None:
    number = text.removesuffix("-")
    if text == "-":
        _replace(sh, saved, source, None)
    elif _is_descriptor(number):
        fd = int(number)
        if fd == source:
            return
        if fd not in sh.files.fds:
            raise _bad_descriptor(word.text.removesuffix("-"))
        _replace(sh, saved, source, sh.files.fds[fd].retain())
        if number != text:
            install(sh, fd, None)
    elif may_be_file and text:
        _both_outputs(sh, saved, _open(sh, ">&", text))
    else:
        raise _Failure(f"{text}: ambiguous redirect") if text else _bad_descriptor(word.text)
