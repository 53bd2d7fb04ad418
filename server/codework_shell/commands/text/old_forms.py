"""For commands with spellings that getopt does not know, such as `tail +5` and `xxd -ps`."""

from collections.abc import Callable
from dataclasses import replace

from ..context import Context
from ..declare import Command
from ..options import Arguments


def rewriting(modernize: Callable[[list[str]], list[str]]) -> Callable[[Command], Command]:
    """Puts a command's arguments through `modernize` before they are parsed."""

    def wrap(inner: Command) -> Command:
        def run(context: Context, _: Arguments) -> int | None:
            context.args = modernize(context.args)
            return inner.invoke(context)

        return replace(inner, parsing="raw", function=run)

    return wrap
