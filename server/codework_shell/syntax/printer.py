"""Prints a tree as source, laid out as bash does for `declare -f`, `type` and `jobs`."""

from __future__ import annotations

import re

from codework_shell.formats.escapes import decode_ansi_c
from codework_shell.runtime import tick
from codework_shell.slices import substitute
from codework_shell.syntax import nodes
from codework_shell.syntax.documents import unquote_delimiter
from codework_shell.syntax.nodes import Command, Word
from codework_shell.syntax.quoting import single_quote

_QUOTES = re.compile(r"""\\.|'[^']*'?|"(?>[^"\\]+|\\.)*+"?|\$'((?>[^'\\]+|\\.)*+)'?""", re.S)


def format_command(command: Command) -> str:
    printer = _Printer(in_function=False)
    printer.command(command)
    printer.flush_documents()
    return "".join(printer.out)


def format_function(name: str, body: Command) -> str:
    printer = _Printer(in_function=True)
    printer.function(name, body)
    printer.flush_documents()
    return "".join(printer.out)


def format_test(test: nodes.Test) -> str:
    tick()
    match test:
        case nodes.UnaryTest(operator, operand):
            return f"{operator} {operand.text}"
        case nodes.BinaryTest(operator, left, right):
            return f"{left.text} {operator} {right.text}"
        case nodes.NegatedTest(inner):
            return f"! {format_test(inner)}"
        case nodes.GroupedTest(inner):
            return f"( {format_test(inner)} )"
        case nodes.JoinedTests(operator, tests):
            return f" {operator} ".join([format_test(inner) for inner in tests])


def format_assignment(assignment: nodes.Assignment) -> str:
    if isinstance(assignment.value, Word):
        return assignment.text
    subscript = f"[{assignment.subscript.text}]" if assignment.subscript else ""
    elements = " ".join(element.text for element in assignment.value)
    return f"{assignment.name}{subscript}{'+' * assignment.append}=({elements})"


def format_head(command: Command) -> str:
    """As `set -x` and `BASH_COMMAND` show a command: a loop or a `case` without its body."""
    if isinstance(command, nodes.For):
        words = '"$@"' if command.words is None else " ".join(word.text for word in command.words)
        return f"{command.keyword} {command.name} in {_plainly(words)}"
    return (
        f"case {_plainly(command.subject.text)} in"
        if isinstance(command, nodes.Case)
        else format_command(command)
    )


def _plainly(text: str) -> str:
    """With each `$'...'` as plain single quotes."""
    if "$'" not in text:
        return text
    return substitute(
        _QUOTES, lambda found: found[0] if found[1] is None else single_quote(decode_ansi_c(found[1])), text
    )


def _format_redirect(redirect: nodes.Redirect) -> str:
    operator, source, target = redirect.operator, redirect.source, redirect.target.text
    default = 0 if operator[0] == "<" else 1
    duplicates = operator in ("<&", ">&")
    if isinstance(source, str):
        prefix = f"{{{source}}}"
    elif source is not None and (source != default or duplicates):
        prefix = str(source)
    else:
        prefix = str(default) if duplicates and target.rstrip("-").isdigit() | (target == "-") else ""
    if redirect.document is not None:
        delimiter = unquote_delimiter(target)
        return prefix + operator + (target if delimiter == target else f"'{delimiter}'")
    if duplicates:
        return prefix + (">&" if target == "-" else operator) + target
    return f"{prefix}{operator} {target}"


class _Printer:
    def __init__(self, in_function: bool) -> None:
        self.out: list[str] = []
        self._in_function = in_function
        self._indent = 0
        self._documents: list[nodes.Redirect] = []

    def command(self, command: Command) -> None:
        tick()
        write = self.out.append
        match command:
            case nodes.Simple(assignments, words, redirects):
                texts = [format_assignment(w.assignment) if w.assignment else w.text for w in words]
                write(
                    _plainly(
                        " ".join([*map(format_assignment, assignments), *texts, *self._redirects(redirects)])
                    )
                )
            case nodes.Pipeline(commands, negated, timed):
                write(f"{timed} " * bool(timed) + "! " * negated)
                self._chain(commands[0], [("|", stage) for stage in commands[1:]])
            case nodes.AndOr(first, rest):
                self._chain(first, rest)
            case nodes.Background(inner):
                self.command(inner)
                write(" &")
            case nodes.Sequence(commands):
                self._sequence(commands)
            case nodes.Group(body):
                self._group(body)
            case nodes.Subshell(body):
                write("( ")
                self.command(body)
                self.flush_documents()
                write(" )")
            case nodes.Redirected(inner, redirects):
                self.command(inner)
                write(" " + _plainly(" ".join(self._redirects(redirects))))
            case nodes.If(branches, otherwise):
                self._if(branches, otherwise)
            case nodes.While(condition, body, until):
                self._header("until " if until else "while ", condition, " do")
                self._block(body, "done")
            case nodes.For():
                write(format_head(command) + ";")
                self._new_line("do")
                self._block(command.body, "done")
            case nodes.ArithmeticFor(start, condition, step, body):
                write(f"for (({'; '.join(word.text.lstrip() or '1' for word in (start, condition, step))}))")
                self._new_line("do")
                self._block(body, "done")
            case nodes.Case():
                self._case(command)
            case nodes.Arithmetic(expression):
                write(f"(({expression.text}))")
            case nodes.Conditional(test):
                write(f"[[ {_plainly(format_test(test))} ]]")
            case nodes.FunctionDefinition(name, body):
                write("function ")
                self.function(name.text, body)
            case nodes.Coprocess(name, body):
                write("coproc " if isinstance(body, nodes.Simple) else f"coproc {name} ")
                self.command(body)

    def function(self, name: str, body: Command) -> None:
        outer, self._in_function = self._in_function, True
        self.out.append(f"{name} () ")
        self._new_line("")
        braced = body.command if isinstance(body, nodes.Redirected) else body
        self.command(body if isinstance(braced, nodes.Group) else nodes.Group(body))
        self._in_function = outer

    def flush_documents(self) -> bool:
        """Write the here-documents of the current line. True if there were any."""
        documents, self._documents = self._documents, []
        for redirect in documents:
            assert redirect.document
            self.out.append(f"\n{redirect.document.text}{unquote_delimiter(redirect.target.text)}")
        if documents:
            self.out.append("\n")
        return bool(documents)

    def _redirects(self, redirects: list[nodes.Redirect]) -> list[str]:
        self._documents += [redirect for redirect in redirects if redirect.document is not None]
        return [_format_redirect(redirect) for redirect in redirects]

    def _new_line(self, text: str) -> None:
        self.flush_documents()
        self.out.append("\n" + "    " * self._indent + text)

    def _end_command(self) -> None:
        if not self.flush_documents() and self.out[-1] != " &":
            self.out.append(";")

    def _chain(self, first: Command, rest: list[tuple[str, Command]]) -> None:
        self.command(first)
        for operator, command in rest:
            self.out.append(f" {operator}")
            self.out.append("  " if self.flush_documents() else " ")
            self.command(command)

    def _sequence(self, commands: list[Command]) -> None:
        for index, command in enumerate(commands):
            if index:
                self._end_command()
                if self._in_function and self.out[-1] != " &":
                    self._new_line("")
                else:
                    self.out.append(" ")
            self.command(command)

    def _indented(self, body: Command) -> None:
        self._indent += 1
        self._new_line("")
        self.command(body)
        self._indent -= 1

    def _block(self, body: Command, closer: str) -> None:
        self._indented(body)
        self._end_command()
        self._new_line(closer)

    def _header(self, opener: str, condition: Command, closer: str) -> None:
        self.out.append(opener)
        self.command(condition)
        self._end_command()
        self.out.append(closer)

    def _group(self, body: Command) -> None:
        if self._in_function:
            self.out.append("{ ")
            self._indented(body)
            self._new_line("}")
        else:
            self._header("{ ", body, " }")

    def _if(self, branches: list[tuple[Command, Command]], otherwise: Command | None) -> None:
        """Bash prints each `elif` as an `if` inside an `else`."""
        for index, (condition, body) in enumerate(branches):
            if index:
                self._indent += 1
                self._new_line("")
            self._header("if ", condition, " then")
            self._block(body, "else" if otherwise or index + 1 < len(branches) else "fi")
        if otherwise:
            self._block(otherwise, "fi")
        for _ in branches[1:]:
            self._indent -= 1
            self._end_command()
            self._new_line("fi")

    def _case(self, case: nodes.Case) -> None:
        self.out.append(format_head(case) + " ")
        self._indent += 1
        for clause in case.clauses:
            opening = "(" if clause.patterns[0].text == "esac" else ""
            self._new_line(opening + " | ".join(pattern.text for pattern in clause.patterns) + ")")
            if clause.body == nodes.Sequence([]):
                self.out.append("\n")
            else:
                self._indented(clause.body)
            self._new_line(clause.terminator)
        self._indent -= 1
        self._new_line("esac")
