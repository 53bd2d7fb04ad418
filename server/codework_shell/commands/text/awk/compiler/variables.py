"""What is known of each variable: whether it is an array, and the kind of its values."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from ..library.settings import ARRAYS
from ..syntax import nodes as n

ARRAY_ARGUMENTS = {"split": (1, 3), "patsplit": (1, 3), "match": (2,), "asort": (0, 1), "asorti": (0, 1)}


class Kind(Enum):
    """What a piece of code is sure to give. Variables and elements are INT, NUMBER, INPUT or ANY."""

    BOOL = auto()
    INT = auto()
    FLOAT = auto()
    NUMBER = auto()
    """An int or a float."""
    STRING = auto()
    """A str that is a string whatever it looks like. It is boxed before it is stored."""
    INPUT = auto()
    """A str in the form in which it is stored."""
    ANY = auto()


NUMERIC = frozenset({Kind.BOOL, Kind.INT, Kind.FLOAT, Kind.NUMBER})


def common_kind(first: Kind, second: Kind) -> Kind:
    return first if first is second else Kind.NUMBER if {first, second} <= NUMERIC else Kind.ANY


@dataclass
class Slot:
    """A variable, a parameter, or the result of a function."""

    identifier: str
    label: str
    """How an error names it."""
    is_parameter: bool = False
    as_array: bool = False
    as_scalar: bool = False
    inspected: bool = False
    """Whether `isarray` or `typeof` asks about it."""
    takes_keys: bool = False
    kind: Kind | None = None
    """That of an array's elements. It only widens, and is None until something is stored."""

    @property
    def is_array(self) -> bool:
        return self.as_array and not (self.as_scalar or self.inspected)

    @property
    def is_either(self) -> bool:
        """Only running tells whether it is an array."""
        return self.as_array and not self.is_array


class Variables:
    def __init__(self, program: n.Program, assigned: frozenset[str]) -> None:
        self._program = program
        self.globals: dict[str, Slot] = {}
        self.parameters = {
            name: {
                parameter: Slot(f"p{index}", f"parameter `{parameter}'", is_parameter=True)
                for index, parameter in enumerate(function.parameters)
            }
            for name, function in program.functions.items()
        }
        self.results = {name: Slot(f"f{index}", name) for index, name in enumerate(program.functions)}
        self._passed: list[tuple[Slot, Slot]] = []
        self.has_unknown_callers = False
        self.has_subarrays = False
        """Whether any element can be an array, so that each use of one as a scalar must be checked."""
        for name, body in self._bodies():
            self._note_uses(name, body)
        self._spread_arrays()
        self._suspect_parameters()
        self._give_up_on_kinds(assigned)

    def find(self, function: str, name: str) -> Slot:
        if name in self.parameters.get(function, ()):
            return self.parameters[function][name]
        if name not in self.globals:
            self.globals[name] = Slot(f"v{len(self.globals)}", f"`{name}'", as_array=name in ARRAYS)
        return self.globals[name]

    def all(self) -> Iterator[Slot]:
        for scope in (self.globals, self.results, *self.parameters.values()):
            yield from scope.values()

    def _bodies(self) -> Iterator[tuple[str, n.Block]]:
        for body in self._program.sections.values():
            yield "", body
        for name, function in self._program.functions.items():
            yield name, function.body

    def _note_uses(self, function: str, body: n.Block) -> None:
        explained: set[int] = set()

        def slot_of(node: n.Node) -> Slot:
            explained.add(id(node))
            return self.find(function, node.name) if isinstance(node, n.Variable) else Slot("", "")

        for node in n.walk(*body):
            match node:
                case n.ForIn(variable, array):
                    self.has_subarrays |= isinstance(array, n.Element)
                    self.find(function, variable.name).takes_keys = slot_of(array).as_array = True
                case n.Element(array) | n.Delete(array):
                    self.has_subarrays |= isinstance(node, n.Element) and isinstance(array, n.Element)
                    slot_of(array).as_array = True
                case n.Builtin("length" | "isarray" | "typeof" as name, [argument]):
                    slot_of(argument).inspected |= name != "length"
                case n.Builtin(name, arguments) if name in ARRAY_ARGUMENTS:
                    self.has_unknown_callers |= name.startswith("asort") and len(arguments) == 3
                    for index in ARRAY_ARGUMENTS[name]:
                        if index < len(arguments):
                            self.has_subarrays |= isinstance(arguments[index], n.Element)
                            slot_of(arguments[index]).as_array = True
                case n.Call(str(callee), arguments) if callee in self.parameters:
                    self._passed += zip(
                        map(slot_of, arguments), self.parameters[callee].values(), strict=False
                    )
                case n.Call(callee, arguments):
                    self.has_unknown_callers = True
                    self._passed += [(slot_of(argument), Slot("", "")) for argument in arguments]
                case n.Variable(name) if id(node) not in explained:
                    self.find(function, name).as_scalar = True
        self.has_unknown_callers |= "PROCINFO" in self.globals

    def _spread_arrays(self) -> None:
        """A variable that is only passed on is an array if the function that gets it says so."""
        callers: dict[int, list[Slot]] = {}
        for argument, parameter in self._passed:
            callers.setdefault(id(parameter), []).append(argument)
        pending = [slot for slot in self.all() if slot.as_array]
        while pending:
            parameter = pending.pop()
            for argument in callers.get(id(parameter), ()):
                if not (argument.as_array or argument.as_scalar):
                    argument.as_array = True
                    argument.inspected |= argument.is_parameter and parameter.is_either
                    pending.append(argument)

    def _suspect_parameters(self) -> None:
        """A parameter that may be given an array is checked wherever it is used as a scalar."""
        callees: dict[int, list[Slot]] = {}
        for argument, parameter in self._passed:
            callees.setdefault(id(argument), []).append(parameter)
        pending = [slot for slot in self.all() if slot.as_array]
        while pending:
            for parameter in callees.get(id(pending.pop()), ()):
                if not parameter.as_array:
                    parameter.as_array = parameter.inspected = True
                    pending.append(parameter)

    def _give_up_on_kinds(self, assigned: frozenset[str]) -> None:
        """Marks what can be changed where the compiler does not see it."""
        unseen = [argument for argument, _ in self._passed if argument.as_array]
        unseen += [slot for slot in self.all() if slot.is_either or (slot.as_array and slot.is_parameter)]
        unseen += [
            slot
            for name, slot in self.globals.items()
            if name in assigned or name in ARRAYS or ("ARGV" in self.globals and not slot.as_array)
        ]
        if self.has_unknown_callers:
            unseen += self.results.values()
            for scope in self.parameters.values():
                for slot in scope.values():
                    slot.inspected = True
                    unseen.append(slot)
        for slot in unseen:
            slot.kind = Kind.ANY
