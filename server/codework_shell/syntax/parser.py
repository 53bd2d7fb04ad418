"""Parses commands. As in bash, one line is parsed at a time, so that it can change how the next is read."""

from __future__ import annotations

import re

from codework_shell.syntax import nodes
from codework_shell.syntax.assignments import parse_assignment
from codework_shell.syntax.conditions import parse_conditional
from codework_shell.syntax.documents import read_document
from codework_shell.syntax.nodes import Command, Literal, Redirect, Word
from codework_shell.syntax.scanner import END_OF_WORD, BadSubstitution, ParseError
from codework_shell.syntax.words import NAME, WordParser

DECLARATION_COMMANDS = frozenset({"declare", "typeset", "local", "export", "readonly", "alias"})
_OPENERS = ("if", "while", "until", "for", "select", "case", "{", "[[")
_CLOSERS = frozenset({"then", "elif", "else", "fi", "do", "done", "esac", "}"})
KEYWORDS = frozenset({*_OPENERS, *_CLOSERS, "function", "coproc", "time", "in", "!", "]]"})

_KEYWORD = re.compile(f"(?:{'|'.join(map(re.escape, KEYWORDS))})(?=(?:\\\\\n)*{END_OF_WORD})")
_REDIRECT = re.compile(
    r"(?:([0-9]{1,9})|\{([A-Za-z_][A-Za-z0-9_]*(?:\[[^]\s]+\])?)\})?"
    r"(<<<|<<-|<<|<&|<>|>>|>&|>\||[<>](?!\())|(&>>?)"
)
_AND_OR = re.compile(r"&&|\|\|")
_PIPE = re.compile(r"\|(?!\|)&?")
_SEMICOLON = re.compile(r";(?![;&])")
_CASE_TERMINATOR = re.compile(r";;&|;;|;&")
_EMPTY_PARENTHESES = re.compile(r"\([ \t]*\)")
_TIME_OPTIONS = re.compile(rf"(-p{END_OF_WORD})?[ \t]*(?:--{END_OF_WORD})?")


class Parser(WordParser):
    def __init__(self, source: str, line: int = 1, position: int = 0, depth: int = 0) -> None:
        super().__init__(source, line, position, depth)
        self._awaiting_documents: list[Redirect] = []
        self._substitutions = 0
        self._outer_depth = depth

    def next_command(self) -> Command | None:
        """The commands up to the end of the next line that has any, or None at the end of the source."""
        self._nodes, self.depth = 0, self._outer_depth
        commands: list[Command] = []
        while True:
            self.skip_blanks()
            self.expand_aliases()
            if self._newline() or not self.peek():
                if commands or not self.peek():
                    self._read_documents()
                    return _sequence(commands) if commands else None
            elif not self._list_item(commands) and self.peek() not in "\n":
                raise self.unexpected()

    def script(self) -> Command:
        """All the remaining commands as one."""
        return _sequence(list(iter(self.next_command, None)))

    def substitution_body(self) -> Command:
        outer, self._awaiting_documents = self._awaiting_documents, []
        self._substitutions += 1
        try:
            body = self._list(may_be_empty=True)
        except ParseError as error:
            if error.context is None:
                raise
            raise BadSubstitution(error.message, error.line, error.context) from None
        if not self.peek():
            raise ParseError("unexpected EOF while looking for matching `)'", self.unexpected().line)
        self._expect_character(")")
        self._substitutions -= 1
        self._awaiting_documents = outer + self._awaiting_documents
        return body

    def skip_newlines(self) -> None:
        self.skip_blanks()
        while self._newline():
            self.skip_blanks()

    # Lists and pipelines

    def _newline(self) -> bool:
        if not self.accept("\n"):
            return False
        self.count_node()
        self._read_documents()
        return True

    def _keyword(self) -> str:
        found = _KEYWORD.match(self.source, self.position)
        return found[0] if found else ""

    def _accept_keyword(self, keyword: str) -> bool:
        return self._keyword() == keyword and self.accept(keyword)

    def _expect(self, keyword: str) -> None:
        if not self._accept_keyword(keyword):
            raise self.unexpected()

    def _expect_character(self, character: str) -> None:
        if not self.accept(character):
            raise self.unexpected()

    def _expect_word(self) -> Word:
        self.skip_blanks()
        word = self.word()
        if word is None:
            raise self.unexpected(at_end="newline")
        return word

    def _list(self, may_be_empty: bool = False) -> Command:
        """Commands up to a closing keyword, `)`, or the end of a clause of `case`."""
        self.descend()
        commands: list[Command] = []
        while True:
            self.skip_newlines()
            self.expand_aliases()
            if self.sees("\n"):
                continue
            if not self.peek() or self.sees((")", ";;", ";&")) or self._keyword() in _CLOSERS:
                break
            if not self._list_item(commands) and not self.sees("\n"):
                break
        if not commands and not may_be_empty:
            raise self.unexpected()
        self.depth -= 1
        return _sequence(commands)

    def _list_item(self, commands: list[Command]) -> bool:
        """Add one and-or list. True if `;` or `&` followed it."""
        command = self._pipeline()
        rest = []
        while operator := self.take(_AND_OR):
            self.skip_newlines()
            rest.append((operator[0], self._pipeline()))
        if rest:
            command = nodes.AndOr(command, rest)
        if self.accept("&"):
            commands.append(nodes.Background(command))
            return True
        commands.append(command)
        return self.take(_SEMICOLON) is not None

    def _pipeline(self) -> Command:
        negated, prefixed, timed, line = False, False, "", self.line
        while True:
            self.expand_aliases()
            keyword = self._keyword()
            if keyword not in ("!", "time") or (self.extglob and self.sees("!(")):
                break
            self.count_node()
            self.accept(keyword)
            self.skip_blanks()
            prefixed = True
            if keyword == "!":
                negated = not negated
            else:
                options = self.take(_TIME_OPTIONS)
                timed = "time -p" if options and options[1] else "time"
                self.skip_blanks()
        if prefixed and self.peek() in "\n;":
            return nodes.Pipeline([nodes.Simple([], [], [], line)], negated, timed, line)
        commands = [self._command()]
        while pipe := self.take(_PIPE):
            if pipe[0] == "|&":
                commands[-1] = _with_errors_piped(commands[-1], line)
            self.skip_newlines()
            commands.append(self._command())
        if len(commands) == 1 and not negated and not timed:
            return commands[0]
        return nodes.Pipeline(commands, negated, timed, line)

    # Simple commands

    def _command(self) -> Command:
        self.expand_aliases()
        self.count_node()
        keyword = self._keyword()
        if keyword in _OPENERS or self.sees("("):
            return self._compound()
        if keyword == "function":
            start = self.position
            self.accept(keyword)
            name = self._expect_word()
            self.skip_blanks()
            self.take(_EMPTY_PARENTHESES)
            return self._function(name, start)
        if keyword == "coproc":
            return self._coprocess()
        if keyword and keyword != "time" and not (self.extglob and self.sees("!(")):
            raise self.unexpected()
        return self._simple()

    def _simple(self) -> Command:
        start = self.position
        command = nodes.Simple([], [], [], 0)
        words = command.words
        while True:
            if redirect := self._redirect():
                command.redirects.append(redirect)
            elif words:
                self.expand_chained_alias()
                if not (word := self._argument(words[0].text)):
                    break
                words.append(word)
            elif assignment := parse_assignment(self):
                command.assignments.append(assignment)
            else:
                source = self.source
                self.expand_aliases()
                if self.source is not source:
                    continue
                if not (word := self.word()):
                    break
                words.append(word)
            # Bash takes the line after it has looked past a first word, in case that names a function.
            if not command.line or (len(words) == 2 and not (command.assignments or command.redirects)):
                command.line = self.line
            self.skip_blanks()
        if self.position == start:
            raise self.unexpected()
        if self.sees("(") and len(words) == 1 and not command.assignments and not command.redirects:
            self.position += 1
            self.skip_blanks()
            if not self.accept(")"):
                raise self.unexpected(at_end="newline")
            return self._function(words[0], start)
        return command

    def _argument(self, command_name: str) -> Word | None:
        declares = command_name in DECLARATION_COMMANDS
        if not declares and command_name not in ("eval", "let"):
            return self.word()
        start, awaiting = self.position, len(self._awaiting_documents)
        assignment = parse_assignment(self, argument=True)
        if assignment is None:
            return self.word()
        value = assignment.value
        if declares:
            return Word([], assignment.text, assignment)
        if isinstance(value, Word) and not value.text.startswith("("):
            self.position = start
            del self._awaiting_documents[awaiting:]
            return self.word()
        return self.inner(assignment.text).whole_word()

    def inner(self, source: str) -> Parser:
        inner = Parser(source, self.line, depth=self.depth + 1)
        inner.extglob, inner.aliases = self.extglob, self.aliases
        return inner

    def _redirect(self) -> Redirect | None:
        found = self.take(_REDIRECT)
        if not found:
            return None
        self.skip_blanks()
        if found[3] not in ("<&", ">&") and _REDIRECT.match(self.source, self.position):
            raise self.unexpected()
        source = int(found[1]) if found[1] else found[2]
        redirect = Redirect(found[3] or found[4], source, self._expect_word())
        if redirect.operator in ("<<", "<<-"):
            self._awaiting_documents.append(redirect)
        return redirect

    def _read_documents(self) -> None:
        redirects, self._awaiting_documents = self._awaiting_documents, []
        for redirect in redirects:
            redirect.document = read_document(self, redirect, self._substitutions > 0)

    # Compound commands

    def _function(self, name: Word, start: int) -> Command:
        line = self.line
        self.skip_newlines()
        self.expand_aliases()
        return nodes.FunctionDefinition(name, self._compound(), line, self.position - start)

    def _coprocess(self) -> Command:
        self.accept("coproc")
        self.skip_blanks()
        start = self.position
        if not self._keyword() and (name := self.take(NAME)):
            self.skip_blanks()
            if self._keyword() in _OPENERS or self.sees("("):
                return nodes.Coprocess(name[0], self._compound())
            self.position = start
        compound = self._keyword() in _OPENERS or self.sees("(")
        return nodes.Coprocess("COPROC", self._compound() if compound else self._simple())

    def _compound(self) -> Command:
        command = self._bare_compound()
        line = self.line
        redirects = []
        self.skip_blanks()
        while redirect := self._redirect():
            redirects.append(redirect)
            self.skip_blanks()
        return nodes.Redirected(command, redirects, line) if redirects else command

    def _bare_compound(self) -> Command:
        line = self.line
        if self.sees("((") and (expression := self.double_parentheses()) is not None:
            return nodes.Arithmetic(expression, self.line)
        if self.accept("("):
            body = self._list()
            self._expect_character(")")
            return nodes.Subshell(body, self.line)
        keyword = self._keyword()
        if keyword not in _OPENERS:
            raise self.unexpected()
        self.accept(keyword)
        match keyword:
            case "{":
                return nodes.Group(self._list_until("}"))
            case "[[":
                return nodes.Conditional(parse_conditional(self), self.line)
            case "if":
                return self._if()
            case "while" | "until":
                return nodes.While(self._list_until("do"), self._list_until("done"), keyword == "until")
            case "case":
                return self._case(line)
        self.skip_blanks()
        if keyword == "for" and self.accept("(("):
            return self._arithmetic_for(line)
        return self._for(keyword, line)

    def _list_until(self, keyword: str) -> Command:
        body = self._list()
        self._expect(keyword)
        return body

    def _if(self) -> Command:
        branches = [(self._list_until("then"), self._list())]
        while self._accept_keyword("elif"):
            branches.append((self._list_until("then"), self._list()))
        otherwise = self._list() if self._accept_keyword("else") else None
        self._expect("fi")
        return nodes.If(branches, otherwise)

    def _for(self, keyword: str, line: int) -> Command:
        self.expand_chained_alias()
        name = self._expect_word().text
        words = None
        self.skip_newlines()
        self.expand_chained_alias()
        if self._accept_keyword("in"):
            words = []
            self.skip_blanks()
            self.expand_chained_alias()
            while word := self.word():
                words.append(word)
                self.skip_blanks()
            if not self.sees((";", "\n")):
                raise self.unexpected()
        return nodes.For(keyword, name, words, self._loop_body(), line)

    def _arithmetic_for(self, line: int) -> Command:
        clauses = [self.arithmetic(";)")]
        while self.accept(";"):
            clauses.append(self.arithmetic(";)"))
        if not self.accept("))"):
            raise self.unexpected()
        if len(clauses) != 3:
            problem = "arithmetic expression required" if len(clauses) < 3 else "`;' unexpected"
            raise ParseError(f"syntax error: {problem}", line)
        start, condition, step = clauses
        return nodes.ArithmeticFor(start, condition, step, self._loop_body(), line)

    def _loop_body(self) -> Command:
        self.skip_blanks()
        self.take(_SEMICOLON)
        self.skip_newlines()
        self.expand_aliases()
        if self._accept_keyword("{"):
            return self._list_until("}")
        self._expect("do")
        return self._list_until("done")

    def _case(self, line: int) -> Command:
        subject = self._expect_word()
        self.skip_newlines()
        self._expect("in")
        clauses: list[nodes.CaseClause] = []
        while True:
            self.skip_newlines()
            if self._accept_keyword("esac"):
                return nodes.Case(subject, clauses, line)
            patterns = self._case_patterns()
            body = self._list(may_be_empty=True)
            terminator = self.take(_CASE_TERMINATOR)
            if not terminator and self._keyword() != "esac":
                raise self.unexpected()
            clauses.append(nodes.CaseClause(patterns, body, terminator[0] if terminator else ";;"))

    def _case_patterns(self) -> list[Word]:
        if not self.peek():
            raise self.unexpected()
        self.accept("(")
        patterns = []
        while True:
            patterns.append(self._expect_word())
            self.skip_blanks()
            if self.accept(")"):
                return patterns
            if not self.accept("|"):
                raise self.unexpected(at_end="newline")


def inner_parser(text: str, position: int = 0) -> Parser:
    """For a word, or part of one, that is read again at run time. It may hold extended patterns."""
    parser = Parser(text, position=position)
    parser.extglob = True
    return parser


def _sequence(commands: list[Command]) -> Command:
    return commands[0] if len(commands) == 1 else nodes.Sequence(commands)


def _with_errors_piped(command: Command, line: int) -> Command:
    """What `|&` does to the command on its left."""
    redirect = Redirect(">&", 2, Word([Literal("1")], "1"))
    if isinstance(command, nodes.Simple | nodes.Redirected):
        command.redirects.append(redirect)
        return command
    return nodes.Redirected(command, [redirect], line)
