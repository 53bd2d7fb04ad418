"""One emulated process of bash: a shell or a subshell."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple, NoReturn, Protocol

from codework_shell.errors import SIGKILL, LimitExceeded
from codework_shell.expand import arithmetic, words
from codework_shell.expand.scope import Nesting, Scope, Substitution, Text
from codework_shell.expand.variables import Variables, approximate_size
from codework_shell.fs import Files
from codework_shell.process import options as known_options
from codework_shell.process.control import Exit
from codework_shell.process_table import Process
from codework_shell.runtime import Task, current, notice
from codework_shell.streams import Stream
from codework_shell.syntax import nodes
from codework_shell.text import encode

Run = Callable[["State"], int]
Compile = Callable[[nodes.Command], Run]
"""Compiles a command of any kind. The compiler of each kind is given it for the commands inside."""
Located = (
    nodes.Simple
    | nodes.Pipeline
    | nodes.Subshell
    | nodes.Redirected
    | nodes.For
    | nodes.ArithmeticFor
    | nodes.Case
    | nodes.Arithmetic
    | nodes.Conditional
    | nodes.FunctionDefinition
)
Call = tuple[str, str, Located, "Call | None", list[str]]
"""A running function or sourced file: name, file, calling command, the call outside, and arguments."""

Holding = tuple[int, str, Callable[[str], object]]
"""About how many bytes it takes, its name, and what forgets it when given that name."""

MAX_DESCRIPTORS = 1024
_NOTHING_YET = nodes.Simple([], [], [], 1)


class Function(NamedTuple):
    name: str
    run: Run
    definition: nodes.FunctionDefinition
    file: str
    flags: int = 0


class Trapped(NamedTuple):
    """The traps that are running, and what they interrupted."""

    command: Located
    status: int
    names: tuple[str, ...]


class Job:
    """`number` is 0 for a job that `jobs` never lists, such as a process substitution."""

    __slots__ = ("command", "number", "pid", "task")

    def __init__(self, number: int, pid: int, task: Task, command: nodes.Command) -> None:
        self.number, self.pid, self.task, self.command = number, pid, task, command

    @property
    def status(self) -> int:
        """Of a job that is done."""
        status: int | None = self.task.result
        return 128 + SIGKILL if status is None else status


class Interpreter(Protocol):
    """The steps by which a process, or a builtin in it, calls back into the interpreter above."""

    def compile_command(self, node: nodes.Command) -> Run: ...

    def compile_substitution(self, node: Substitution, line: int) -> Text: ...

    def dispatch(self, sh: State, name: str, args: list[str], use_functions: bool = True) -> int:
        """Runs the function, builtin or program of that name."""

    def run_program(
        self,
        sh: State,
        name: str,
        args: list[str],
        env: Callable[[], Mapping[str, str]] | None = None,
        shown: str | None = None,
    ) -> int:
        """`env` and `shown` replace the environment and the name that the program sees."""


class Family:
    """What the shell of an exec shares with every subshell and nested shell under it."""

    __slots__ = ("interpreter", "stdin")

    def __init__(self, interpreter: Interpreter) -> None:
        self.interpreter = interpreter
        self.stdin: Stream | None = None
        """The exec's own input, which background jobs do not get."""


class Extras:
    """Rarely used state, made on first use so that most subshells have none to copy."""

    def __init__(self) -> None:
        self.aliases: dict[str, str] = {}
        self.directories: list[str] = []
        """The stack of `pushd`, below the current directory."""
        self.disabled: set[str] = set()
        self.limits: dict[str, str] = {}
        self.random: tuple[int, int] | None = None
        """The seed of `RANDOM` and its last value. A subshell starts without one."""

    def copy(self) -> Extras:
        copy = Extras()
        copy.aliases, copy.directories = self.aliases.copy(), self.directories.copy()
        copy.disabled, copy.limits = self.disabled.copy(), self.limits.copy()
        return copy


_NO_EXTRAS = Extras()


class State(Scope):
    # fmt: off
    __slots__ = (
        "_extras", "_process", "call", "children", "command", "directory", "family", "functions", "hashed",
        "hashed_for", "in_program", "inherited_traps", "invocation", "jobs", "keeps_redirections",
        "last_argument", "last_command", "last_job_pid", "level", "loops", "max_depth", "name", "negated",
        "nesting", "parent", "pending_signals", "pipe_status", "script_args", "shell", "started",
        "substituted", "substitution_fds", "task", "tested", "trace_level", "trapped", "traps", "watched",
    )
    # fmt: on
    word_compiler = words.COMPILER
    script_args: list[str]
    """The arguments that the shell started with. A subshell has none of its own."""

    def __init__(self, variables: Variables, files: Files, family: Family, depth: int) -> None:
        self.vars = variables
        self.files = files
        self.family = family
        self.nesting = Nesting(depth)
        self.max_depth = files.tree.limits.call_depth
        self.given_args, self.shifted = [], 0
        self.options = known_options.DEFAULTS
        self.status = 0
        self.pipe_status: int | list[int] = 0
        self.name = "bash"
        self.invocation = "c"
        """`c` for `-c`, `s` for a script on stdin, empty for a file, `program` for a builtin run as one."""
        self.directory = str(files.cwd)
        """The logical directory; `files.cwd` has the links resolved."""
        self.functions: dict[str, Function] = {}
        self.command: Located = _NOTHING_YET
        self.last_command: nodes.Command | None = None
        """A command after which the process ends. If it runs a program, the program gets its id."""
        self.call: Call | None = None
        self.last_argument = ""
        self.started = 0.0
        self.shell: State | None = None
        """The shell of which this is a subshell."""
        self.level = 0
        self.trace_level = 1
        self.loops = 0
        self.tested = 0
        """Positive inside a condition, where `set -e` and the `ERR` trap do not apply."""
        self.negated: nodes.Command | None = None
        """The command after the innermost `!`."""
        self.watched = False
        """Whether commands must leave their fast paths. See `refresh`."""
        self.substituted = False
        self.substitution_fds: list[int] = []
        self.keeps_redirections = False
        self.in_program = False
        self.traps: dict[str, str] = {}
        self.inherited_traps: dict[str, str] | None = None
        """The parent's traps, which a subshell lists until it sets one of its own."""
        self.trapped: Trapped | None = None
        self.pending_signals: list[str] = []
        self.jobs: dict[int, Job] = {}
        """Those that `jobs` lists, by pid. A pipeline or a substitution lists its parent's."""
        self.children: dict[int, Job] = {}
        """Those that `wait` can ask about."""
        self.last_job_pid: int | None = None
        self.hashed: dict[str, tuple[str, int]] = {}
        self.hashed_for: object = None
        self.task: Task | None = None
        self.parent: Process | None = None
        self._process: Process | None = None
        self._extras: Extras | None = None

    def fork(self, streams: dict[int, Stream] | None = None) -> State:
        """A subshell. It takes over `streams`, and holds the other descriptors until `close`."""
        child = State(self.vars.fork(), self.files.fork(streams), self.family, self.nesting.depth)
        child.given_args, child.shifted = self.given_args, self.shifted
        child.options, child.functions = self.options, self.functions.copy()
        child.status, child.pipe_status, child.command = self.status, self.pipe_status, self.command
        child.name, child.invocation, child.directory = self.name, self.invocation, self.directory
        child.call, child.last_argument, child.started = self.call, self.last_argument, self.started
        child.shell, child.level, child.trace_level = self.shell or self, self.level + 1, self.trace_level
        child.loops, child.tested, child.trapped = self.loops, self.tested, self.trapped
        child.hashed, child.hashed_for = self.hashed.copy(), self.hashed_for
        child.last_job_pid, child.parent = self.last_job_pid, self._process or self.parent
        if self.jobs:
            child.jobs = self.jobs.copy()
        if self._extras:
            child._extras = self._extras.copy()
        if self.traps or self.inherited_traps:
            child.inherited_traps = self.inherited_traps or self.traps.copy()
            child.traps = {name: text for name, text in self.traps.items() if not text or self.inherits(name)}
        if self.watched:
            child.refresh()
        return child

    def inherits(self, trap: str) -> bool:
        """Whether functions and subshells get this trap."""
        option = {"ERR": "errtrace", "DEBUG": "functrace", "RETURN": "functrace"}.get(trap)
        return option in self.options

    def close(self) -> None:
        self.files.close()
        if self._process:
            self._process.end()
        self.task = None

    @property
    def extras(self) -> Extras:
        if self._extras is None:
            self._extras = Extras()
        return self._extras

    @property
    def active_aliases(self) -> dict[str, str] | None:
        return self._extras.aliases if self._extras and "expand_aliases" in self.options else None

    @property
    def process(self) -> Process:
        """A subshell enters the table only when it needs a pid or starts a program."""
        if self._process is None:
            parent = self.parent
            assert parent
            self._process = Process(parent.table, parent, parent.argv)
            self._process.script, self._process.shell = parent.script, self
        return self._process

    def become(self, process: Process) -> None:
        """Runs as that process from now on, and takes its signals."""
        self._process, process.shell = process, self
        process.table.living[process] = None

    def runs_as(self, process: Process) -> bool:
        return process is self._process

    def enabled(self, names: list[str]) -> list[str]:
        return [name for name in names if name in self.options]

    def shell_options(self) -> str:
        """As `SHELLOPTS` lists them."""
        return ":".join(self.enabled(known_options.SET_OPTIONS))

    def set_option(self, name: str, on: bool) -> None:
        self.options = self.options | {name} if on else self.options - {name}
        if name == "allexport":
            self.vars.guard_everything(on)
        elif name == "posix":
            self.set_option("expand_aliases", on)
            self.options |= {"inherit_errexit"} if on else set()
        elif on and name in ("vi", "emacs"):
            self.options -= {"emacs" if name == "vi" else "vi"}
        elif on and name in known_options.WITHOUT_EFFECT:
            notice(f"bash: the option {name} has no effect in the virtual shell")
        self.refresh()

    def refresh(self) -> None:
        options, extras = self.options, self._extras
        self.watched = bool(
            "xtrace" in options
            or "noexec" in options
            or "DEBUG" in self.traps
            or self.pending_signals
            or (extras and extras.disabled)
        )

    def holdings(self) -> list[Holding]:
        """All that a session keeps and a script can make large."""
        extras = self._extras or _NO_EXTRAS
        found: list[Holding] = [
            (approximate_size(value), name, table.pop)
            for table in (self.vars.values, extras.aliases)
            for name, value in table.items()
        ]
        functions, stack = self.functions, extras.directories
        found += [(100 * each.definition.size, name, functions.pop) for name, each in functions.items()]
        found += [
            (sum(map(approximate_size, self.given_args)), "its arguments", self._forget_arguments),
            (approximate_size(self.last_argument), "$_", lambda _: setattr(self, "last_argument", "")),
            (sum(map(approximate_size, self.traps.values())), "its traps", self._forget_traps),
            (sum(map(approximate_size, stack)), "its directory stack", lambda _: stack.clear()),
            (sum(map(approximate_size, self.hashed)), "its hash table", lambda _: self.hashed.clear()),
        ]
        return found

    def _forget_arguments(self, _: str) -> None:
        self.given_args, self.shifted = [], 0

    def _forget_traps(self, _: str) -> None:
        self.traps.clear()
        self.refresh()

    def receive(self, signal: str) -> None:
        """Takes a signal that has a trap, which runs before the next command."""
        if self.traps[signal] and signal not in self.pending_signals:
            self.pending_signals.append(signal)
            self.watched = True
            if self.task and self.task is not current():
                self.task.wake()

    def exit(self, status: int) -> NoReturn:
        raise Exit(status)

    def special_parameter(self, name: str) -> str | None:
        if name == "0":
            return self.name
        if name == "$":
            return str((self.shell or self).process.pid)
        if name == "!":
            return None if self.last_job_pid is None else str(self.last_job_pid)
        letters = [letter for letter, option in known_options.LETTERS.items() if option in self.options]
        return "".join(letters) + self.invocation[:1]

    def compile_substitution(self, node: Substitution) -> Text:
        return self.family.interpreter.compile_substitution(node, self.command.line)

    def evaluate(self, text: str) -> int:
        return arithmetic.evaluate(self, text)

    def deeper(self, what: str) -> Nesting:
        if self.nesting.depth >= self.max_depth:
            raise too_deep(what, self.max_depth)
        return self.nesting

    @property
    def file(self) -> str:
        """The name under which errors are reported."""
        return self.call[1] if self.call else self.name

    def warn(self, message: str) -> None:
        place = "" if self.invocation == "program" else f"{self.file}: line {self.command.line}: "
        self.write_error(f"{place}{message}\n")

    def write_error(self, text: str, fd: int = 2) -> None:
        """A failed write is ignored, since stderr is where it would be reported."""
        stream = self.files.fds.get(fd)
        try:
            if stream:
                stream.write(encode(text))
        except OSError:
            pass


def too_deep(what: str, limit: int) -> LimitExceeded:
    return LimitExceeded(f"call depth limit exceeded in {what} (callDepth: {limit})")
