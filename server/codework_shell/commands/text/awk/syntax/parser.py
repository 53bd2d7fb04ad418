"""Parses rules, functions and statements."""

from codework_shell.commands.context import Unsupported

from ..errors import ProgramError
from . import nodes as n
from .expressions import REDIRECTIONS, ExpressionParser, Givens

_ENDS_STATEMENT = (";", "\n", "}", "end")
_FORBIDDEN = {
    "next": ("BEGIN", "END", "BEGINFILE", "ENDFILE"),
    "nextfile": ("BEGIN", "END", "ENDFILE"),
}


def parse(text: str, given: Givens | None = None) -> n.Program:
    """Each of `given` that spans a constant exactly takes its place, and is removed."""
    return _Parser(text, given or {}).parse()


class _Parser(ExpressionParser):
    def __init__(self, text: str, given: Givens) -> None:
        super().__init__(text, given)
        self._section = "main"
        self._enclosing: list[str] = []
        """The loops and switches around the current statement."""

    def parse(self) -> n.Program:
        while not self.accept("end"):
            if self.accept(";", "\n"):
                continue
            if self.accept("function", "func"):
                self._function()
            elif self.token.kind == "@" and self.peek().kind == "name":
                self._directive()
            elif section := self.accept("BEGIN", "END", "BEGINFILE", "ENDFILE"):
                if self.token.kind in ("\n", ";", "end"):
                    raise ProgramError(f"{section.kind} blocks must have an action part", section.start)
                self._section = section.kind
                self.program.sections.setdefault(section.kind, []).extend(self._block())
            else:
                self._section = "main"
                self.program.sections.setdefault("main", []).append(self._rule())
        return self.program

    def _directive(self) -> None:
        self.advance()
        if self.token.text in ("load", "namespace"):
            raise Unsupported(f"@{self.token.text} is not supported")
        if self.token.text != "include":
            self.fail()
        self.advance()
        self.program.includes.append(self.expect("string").text[1:-1])

    def _function(self) -> None:
        if self.token.kind == "builtin":
            message = f"`{self.token.text}' is a built-in function, it cannot be redefined"
            raise ProgramError(message, self.token.start, pointed=True)
        name = self.expect("name", "call")
        if name.text in self.program.functions:
            raise ProgramError(f"error: function name `{name.text}' previously defined", name.start)
        self.expect("(")
        parameters: list[str] = []
        while not self.accept(")"):
            if parameters:
                self.expect(",")
                self.skip_newlines()
            parameters.append(self.expect("name").text)
        if len(set(parameters)) < len(parameters):
            raise ProgramError(f"error: function `{name.text}': two parameters have one name", name.start)
        self.skip_newlines()
        self._section = "function"
        self.program.functions[name.text] = n.Function(parameters, self._block())

    def _rule(self) -> n.Rule:
        offset, until = self.token.start, None
        pattern = None if self.token.kind == "{" else self.expression()
        if pattern and self.accept(","):
            self.skip_newlines()
            until = self.expression()
        if self.token.kind == "{":
            return n.Rule(pattern, until, self._block(), offset=offset)
        self.expect(";", "\n", "end")
        return n.Rule(pattern, until, [n.Print(False, [], offset=offset)], offset=offset)

    def _block(self) -> n.Block:
        self.expect("{")
        body = self._statements("}")
        self.advance()
        return body

    def _statements(self, *closers: str) -> n.Block:
        body: n.Block = []
        self.skip_newlines()
        while self.token.kind not in closers:
            body += self._statement()
        return body

    def _statement(self) -> n.Block:
        """One statement, and the newlines after it."""
        depth, offset = self.depth, self.token.start
        self.descend()
        if self.token.kind == "{":
            block = self._block()
        elif self.accept(";"):
            block = []
        else:
            block = self._compound() or [self._terminated()]
            for statement in block:
                statement.offset = offset
        self.skip_newlines()
        self.depth = depth
        return block

    def _compound(self) -> n.Block | None:
        if self.accept("if"):
            test, then = self._condition(), self._body()
            return [n.If(test, then, self._body() if self.accept("else") else [])]
        if self.accept("while"):
            return [n.Loop(self._condition(), self._loop_body())]
        if self.accept("do"):
            body = self._loop_body()
            self.expect("while")
            return [n.Loop(self._condition(), body, tests_last=True)]
        if self.accept("for"):
            return self._for()
        return [self._switch()] if self.accept("switch") else None

    def _condition(self) -> n.Expression:
        self.expect("(")
        test = self.expression()
        self.expect(")")
        return test

    def _body(self) -> n.Block:
        self.skip_newlines()
        return self._statement()

    def _loop_body(self) -> n.Block:
        self._enclosing.append("loop")
        body = self._body()
        self._enclosing.pop()
        return body

    def _for(self) -> n.Block:
        self.expect("(")
        start = None if self.token.kind == ";" else self._simple()
        match start:
            case n.Evaluate(n.Contains(n.Element(array, [n.Variable() as variable]))) if self.accept(")"):
                return [n.ForIn(variable, array, self._loop_body())]
        self.expect(";")
        self.skip_newlines()
        test = None if self.token.kind == ";" else self.expression()
        self.expect(";")
        self.skip_newlines()
        step = None if self.token.kind == ")" else self.expression()
        self.expect(")")
        loop = n.Loop(test, self._loop_body(), step)
        return [start, loop] if start else [loop]

    def _switch(self) -> n.Switch:
        switch = n.Switch(self._condition(), [])
        self.skip_newlines()
        self.expect("{")
        self.skip_newlines()
        self._enclosing.append("switch")
        while not self.accept("}"):
            label = self.expression() if self.expect("case", "default").kind == "case" else None
            self.expect(":")
            switch.cases.append(n.Case(label, self._statements("case", "default", "}")))
        self._enclosing.pop()
        return switch

    def _terminated(self) -> n.Statement:
        statement = self._simple()
        if self.token.kind != "}":
            self.expect(";", "\n")
        return statement

    def _simple(self) -> n.Statement:
        if keyword := self.accept("print", "printf"):
            return self._print(keyword.kind == "printf")
        if self.accept("delete"):
            enclosed = self.accept("(")
            statement = n.Delete(self.array())
            if enclosed:
                self.expect(")")
            return statement
        if keyword := self.accept("break", "continue", "next", "nextfile", "exit", "return"):
            self._check_jump(keyword.kind, keyword.start)
            has_value = keyword.kind in ("exit", "return") and self.token.kind not in _ENDS_STATEMENT
            return n.Jump(keyword.kind, self.expression() if has_value else None)
        return n.Evaluate(self.expression())

    def _check_jump(self, keyword: str, offset: int) -> None:
        if self._section in _FORBIDDEN.get(keyword, ()):
            raise ProgramError(f"error: `{keyword}' used in {self._section} action", offset)
        if keyword == "break" and not self._enclosing:
            raise ProgramError("error: `break' is not allowed outside a loop or switch", offset)
        if keyword == "continue" and "loop" not in self._enclosing:
            raise ProgramError("error: `continue' is not allowed outside a loop", offset)
        if keyword == "return" and self._section != "function":
            raise ProgramError("`return' used outside function context", offset, pointed=True)

    def _print(self, formatted: bool) -> n.Print:
        self.printing = True
        statement = n.Print(formatted, [])
        if self.token.kind not in (*_ENDS_STATEMENT, *REDIRECTIONS):
            arguments = self.expression_list()
            enclosed = arguments[0] if len(arguments) == 1 else None
            statement.arguments = enclosed.items if isinstance(enclosed, n.Group) else arguments
        if mode := self.accept(*REDIRECTIONS):
            statement.mode, statement.destination = mode.kind, self.destination()
        self.printing = False
        return statement
