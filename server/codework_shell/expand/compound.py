"""Assignment of a whole array: `name=(...)` and `name+=(...)`."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from codework_shell.expand import access, arithmetic, fields, words
from codework_shell.expand.arrays import Associative, Indexed
from codework_shell.expand.braces import has_braces
from codework_shell.expand.errors import AssignmentError
from codework_shell.expand.lazy import lazily
from codework_shell.expand.scope import Scope
from codework_shell.expand.sizes import LARGE, check_count
from codework_shell.expand.variables import ASSOCIATIVE, EXPORT, INDEXED, REFERENCE, Dynamic
from codework_shell.runtime import tick
from codework_shell.syntax.nodes import ArrayElement


class Keyed(NamedTuple):
    key: str
    value: str
    append: bool


Items = list[list[str] | Keyed]
"""The expanded elements. Values without keys come in runs."""
Elements = Callable[[Scope, bool], Items]
"""Expands the elements, for an associative array or not."""


class ArrayArgument(str):
    """`name=(...)` as an argument. The builtin expands the elements once it knows the kind of array."""

    elements: Elements


def compile_elements(elements: list[ArrayElement]) -> Elements:
    compiled = [_compile_element(element) for element in elements]

    def expand(sh: Scope, associative: bool) -> Items:
        items: Items = []
        count = 0
        for element in compiled:
            tick()
            items.append(item := element(sh, associative))
            count += len(item)
            if count > LARGE:
                check_count(count)
        return items

    return expand


def _compile_element(element: ArrayElement) -> Callable[[Scope, bool], list[str] | Keyed]:
    word = element.value
    if element.key is None:
        split = fields.compile_fields([word])
        return lambda sh, associative: [words.compile_text(word)(sh)] if associative else split(sh)
    key, value = words.compile_text(element.key), lazily(lambda: words.compile_assigned(word))
    # An associative array gets neither tilde nor brace expansion.
    untouched = lazily(lambda: words.compile_parts(word.parts))
    braced = lazily(lambda: fields.compile_fields([fields.reparsed(element.text)]))

    def expand(sh: Scope, associative: bool) -> list[str] | Keyed:
        if not associative and has_braces(word):
            return braced(sh)
        return Keyed(key(sh), (untouched if associative else value)(sh), element.append)

    return expand


def is_associative(sh: Scope, name: str) -> bool:
    flags = sh.vars.flags
    if flags.get(name, 0) & REFERENCE and (target := access.resolve(sh, name)):
        name = target.name
    return bool(flags.get(name, 0) & ASSOCIATIVE)


def assign_array(sh: Scope, name: str, items: Items, append: bool = False) -> None:
    name, subscript = access.resolve_for_writing(sh, name)
    if subscript:
        raise AssignmentError(f"`{name}[{subscript.text}]': not a valid identifier")
    flags = access.check_writable(sh, name)
    previous = sh.vars.values.get(name)
    if not append and not isinstance(previous, Dynamic):
        sh.vars.values[name] = None
    array = access.writable_array(sh, name)
    if isinstance(array, Indexed):
        _fill_indexed(sh, name, items, array, plain=not flags & ~(INDEXED | EXPORT))
    else:
        replaced = previous if isinstance(previous, Associative) else Associative()
        _fill_associative(sh, name, items, None if append else replaced)


def _fill_indexed(sh: Scope, name: str, items: Items, array: Indexed, plain: bool) -> None:
    position = array.end
    for item in items:
        tick()
        if isinstance(item, Keyed):
            index = access.from_start(sh, name, arithmetic.evaluate(sh, item.key)) if item.key else None
            if index is None:
                sh.warn(f"[{item.key}]={item.value}: bad array subscript")
                continue
            access.assign_element(sh, name, index, item.value, item.append)
            position = index + 1
        elif plain and position == array.end and array is access.writable_array(sh, name):
            array.extend(item)
            position = array.end
        else:
            for value in item:
                tick()
                access.assign_element(sh, name, position, value)
                position += 1


def _fill_associative(sh: Scope, name: str, items: Items, replaced: Associative | None) -> None:
    """`[key]+=` appends to the value in the array that is `replaced`, if there is one."""
    if items and not isinstance(items[0], Keyed):
        flat = [f"[{item.key}]={item.value}" if isinstance(item, Keyed) else item[0] for item in items]
        items = [Keyed(key, value, False) for key, value in zip(flat[::2], [*flat[1::2], ""], strict=False)]
    for item in items:
        tick()
        if not isinstance(item, Keyed):
            sh.warn(f"{name}: {item[0]}: must use subscript when assigning associative array")
        elif item.key:
            if item.append and replaced:
                access.assign_element(sh, name, item.key, replaced.get(item.key) or "")
            access.assign_element(sh, name, item.key, item.value, item.append)
        else:
            sh.warn(f"[]={item.value}: bad array subscript")
