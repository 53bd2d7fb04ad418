"""Parses bc's statements and functions, and runs each line as soon as it is whole."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NoReturn

from codework_shell.commands.context import Unsupported
from codework_shell.formats.escapes import Escapes
from codework_shell.runtime import tick

from .expressions import ExpressionParser, Mistake
from .numbers import ONE, ZERO, Failure
from .state import Expression, Function, Return, Statement

_ESCAPES = Escapes("abfnrt\\", special={"q": '"'}, unknown=lambda _: "")
_ENDS_STATEMENT = (";", "\n", "}", "else", "end")


class Halt(Exception):
    pass


class _Break(Exception):
    pass


class _Continue(Exception):
    pass


def _raise(jump: type[Exception]) -> NoReturn:
    raise jump


def _in_turn(statements: list[Statement]) -> Statement:
    def run() -> None:
        for statement in statements:
            tick()
            statement()

    return run


class Interpreter(ExpressionParser):
    _loops = 0
    _in_function = False

    def run(self, report: Callable[[int, str], None], strictness: str | None) -> None:
        """`report` gets the line and the text of each mistake. `strictness` is "standard", "warn" or None."""
        while self.kind != "end":
            self.silent.clear()
            self.called.clear()
            self.extensions.clear()
            try:
                line = self._line()
                for number, extension in self.extensions if strictness else ():
                    report(number, f"{'(Warning)' if strictness == 'warn' else 'Error:'} {extension}")
                if not (self.extensions and strictness == "standard"):
                    line()
            except Mistake as mistake:
                self._recover(mistake, report)
            except Failure as failure:
                self.state.complain("error", str(failure))
                self.state.calls.clear()

    def _recover(self, mistake: Mistake, report: Callable[[int, str], None]) -> None:
        if self.kind == "stray":
            shown = f"^{chr(ord(self.text) + 64)}" if self.text < " " else self.text
            report(self.line, f"illegal character: {shown}")
        report(self.line, str(mistake))
        while self.kind != "end" and self.advance() != "\n":
            pass
        self.depth = self._loops = 0
        self._in_function = False

    def _line(self) -> Statement:
        if self.accept("define"):
            self._define()
        statements = self._statements((";",), "\n")
        self.expect("\n")
        return statements

    def _statements(self, separators: tuple[str, ...], closer: str) -> Statement:
        statements = []
        while self.kind != closer:
            if not self.accept(*separators):
                statements.append(self._statement())
                if self.kind != closer:
                    self.expect(*separators)
        return _in_turn(statements)

    def _skip_newlines(self) -> None:
        while self.accept("\n"):
            pass

    def _define(self) -> None:
        is_void, name = bool(self.accept("void")), self.expect("name")
        self.expect("(")
        parameters = [] if self.kind == ")" else self._names()
        self.expect(")")
        self._skip_newlines()
        self.expect("{")
        self._skip_newlines()
        local_names = self._names() if self.accept("auto") else []
        self._in_function = True
        self.state.functions[name] = Function(parameters, local_names, self._rest_of_block(), is_void)
        self._in_function = False

    def _names(self) -> list[str]:
        names: list[str] = []
        while not names or self.accept(","):
            name = self.accept("*") + self.expect("name")
            names.append(name + (self.accept("[") and "[" + self.expect("]")))
        return names

    def _rest_of_block(self) -> Statement:
        block = self._statements((";", "\n"), "}")
        self.advance()
        return block

    def _statement(self) -> Statement:
        self.descend()
        statement = self._compound() or self._jump() or self._simple()
        self.depth -= 1
        return statement

    def _body(self) -> Statement:
        self._skip_newlines()
        return self._statement()

    def _compound(self) -> Statement | None:
        if self.accept("{"):
            return self._rest_of_block()
        if self.accept("if"):
            test, then = self.enclosed(), self._body()
            otherwise = self._body() if self.accept("else") else _in_turn([])
            return lambda: then() if test() else otherwise()
        if self.accept("while"):
            return self._loop(lambda: ONE, self.enclosed(), lambda: ONE)
        if self.accept("for"):
            self.expect("(")
            return self._loop(self._clause(";"), self._clause(";"), self._clause(")"))
        return None

    def _clause(self, closer: str) -> Expression:
        clause = (lambda: ONE) if self.kind == closer else self.expression()
        self.expect(closer)
        return clause

    def _loop(self, start: Expression, test: Expression, step: Expression) -> Statement:
        self._loops += 1
        body = self._body()
        self._loops -= 1

        def run() -> None:
            start()
            while test():
                tick()
                try:
                    body()
                except _Break:
                    break
                except _Continue:
                    pass
                step()

        return run

    def _jump(self) -> Statement | None:
        if self.kind == "quit":
            raise Halt
        if self.kind in ("break", "continue") and not self._loops:
            raise Mistake("Break outside a for/while" if self.kind == "break" else "Continue outside a for")
        if word := self.accept("break", "continue", "halt"):
            return partial(_raise, {"break": _Break, "continue": _Continue, "halt": Halt}[word])
        if not self.accept("return"):
            return None
        value: Expression = (lambda: ZERO) if self.kind in _ENDS_STATEMENT else self.expression()
        if not self._in_function:
            raise Mistake("Return outside of a function.")

        def leave() -> None:
            raise Return(value())

        return leave

    def _simple(self) -> Statement:
        state = self.state
        if self.kind in ("limits", "warranty"):
            raise Unsupported(f"`{self.kind}' is not supported")
        if text := self.accept("string"):
            return partial(state.write, text[1:-1])
        if self.accept("print"):
            items = [self._print_item()]
            while self.accept(","):
                items.append(self._print_item())
            return _in_turn(items)
        expression = self.expression()
        name = self.called.get(expression, "")

        def show() -> None:
            value = expression()
            if not (name in state.functions and state.functions[name].is_void):
                state.show(value, "\n")

        return expression if expression in self.silent else show

    def _print_item(self) -> Statement:
        if text := self.accept("string"):
            return partial(self.state.write, _ESCAPES.decode(text[1:-1]))
        expression = self.expression()
        return lambda: self.state.show(expression())
