"""`as`, `ref` and `ireduce`."""

from collections.abc import Iterator, Sequence

from codework_shell.tuning import FAST_PATHS

from ...jq import syntax as s
from ...jq.code import Code, Env, single, slot
from ...jq.memory import gather, paced
from ...jq.scope import Scope
from .. import arithmetic
from .. import syntax as y
from ..evaluation import (
    Filter,
    compile_filter,
    groups,
    read_only,
)
from ..nodes import MAPPING, SEQUENCE, Node
from ..scalars import NULL
from .pairing import combiner


def variable(scope: Scope, node: s.Variable) -> Code:
    code: Code | None = scope.find(f"${node.name}")
    return code or single(lambda nodes, env: [])


def with_variable(scope: Scope, name: str) -> Scope:
    return scope.push(f"${name}", slot(scope.size))


def bind(scope: Scope, node: y.Bind) -> Code:
    sources, body = (
        compile_filter(scope, node.source),
        compile_filter(with_variable(scope, node.name), node.body),
    )

    def results(group: list[Node], env: Env) -> Iterator[Node]:
        values = [[each if node.by_reference else each.copy()] for each in sources(group, read_only(env))]
        for value in paced(values or [[]]):
            yield from body(group, (*env, value))

    return single(lambda nodes, env: gather(each for group in groups(nodes) for each in results(group, env)))


def reduce(scope: Scope, node: s.Reduce) -> Code:
    sources, initial = compile_filter(scope, node.source), compile_filter(scope, node.initial)
    inner = with_variable(scope, node.patterns[0].names[0])
    update, in_place = compile_filter(inner, node.update), _in_place(inner, node.update)

    def run(nodes: list[Node], env: Env) -> list[Node]:
        items, state = sources(nodes, env), initial(nodes, env)
        for count, item in enumerate(paced(items)):
            # The first step makes a copy, which nothing else holds.
            step = in_place if in_place and count and len(state) == 1 else update
            state = step(state, (*env, [item]))
        return state

    return single(run)


def _in_place(scope: Scope, update: s.Node) -> Filter | None:
    """`. + x` or `. * x`, changing the collection so far: copying it at each step would be quadratic."""
    if not (FAST_PATHS and isinstance(update, s.Binary) and isinstance(update.left, s.Identity)):
        return None
    symbol, flags = update.operator[0], update.operator[1:]
    if symbol not in "+*":
        return None
    rights, combine = compile_filter(scope, update.right), combiner(update.operator)

    def run(state: list[Node], env: Env) -> list[Node]:
        (left,), env = state, read_only(env)
        found: Sequence[Node | None] = rights(state, env) or [None]
        right = found[0]
        alike = right and left.kind is right.kind and NULL not in (left.tag, right.tag)
        if len(found) > 1 or not right or not alike or left.kind not in (MAPPING, SEQUENCE):
            return gather(result for each in paced(found) if (result := combine(left, each, env)))
        # It is copied because it may be a part of the collection.
        if symbol == "+":
            arithmetic.add_into(left, right.copy())
        else:
            arithmetic.merge_into(left, right.copy(), flags)
        return state

    return run
