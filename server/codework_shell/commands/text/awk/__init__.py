"""awk, as gawk has it. `syntax` parses, `compiler` makes Python code, and a `Machine` runs that."""

from __future__ import annotations

from dataclasses import replace

from codework_shell.commands.context import Context, Unsupported, UsageError
from codework_shell.commands.declare import command
from codework_shell.commands.options import Arguments
from codework_shell.text import is_byte_locale

from .library.main_input import ASSIGNMENT
from .loader import Loader
from .machine import VERSION, Machine


@command(
    "awk",
    "Scan text for patterns, and process it with a program in gawk's language.",
    usage="[OPTION]... {'PROGRAM' | -f FILE} [FILE | NAME=VALUE]...",
    options="""
        -F, --field-separator=FS   split fields at FS
        -v, --assign=NAME=VALUE    set a variable before the program starts
        -f, --file=FILE            read the program from FILE
        -e, --source=TEXT          add TEXT to the program
        -E, --exec=FILE            like -f, and take every operand for a file
        -i, --include=FILE         add a library to the program; `-i inplace` edits files in place
        -b, --characters-as-bytes  take every byte for a character
        -P, --posix                refuse a program that uses gawk's own functions, variables or escapes
        -c, --traditional          the same
        -r, --re-interval          allow intervals in regular expressions, as is the default
        -O, --optimize             optimise the program, as is the default
        -N, --use-lc-numeric       read numbers with the locale's decimal point, which is "."
        -h, --help                 show this help
        -V, --version              show the version
        -W version                 the same
    """,
    parsing="in_order",
    version=f"GNU Awk {VERSION} compatible (codework virtual shell)",
)
def awk(context: Context, arguments: Arguments) -> int:
    if (word := arguments.get("W")) is not None:
        if not "version".startswith(word):
            raise Unsupported(f"-W {word} is not supported")
        context.print(awk.version)
        return 0
    loader = Loader(
        context, "ascii" if "characters-as-bytes" in arguments or is_byte_locale(context.env) else "utf-8"
    )
    loader.portable = "posix" in arguments or "traditional" in arguments
    operands = list(map(loader.recode, arguments.operands))
    assignments = _assignments(arguments, loader)
    for key, value in arguments.given:
        if key in ("file", "exec"):
            loader.add_file(value)
        elif key == "source":
            loader.add_text(value)
        elif key == "include":
            loader.include(value)
    if not ("file" in arguments or "exec" in arguments or "source" in arguments):
        if not operands:
            raise UsageError("no program given")
        loader.add_text(operands.pop(0))
    if "exec" in arguments:
        operands = [f"./{operand}" if ASSIGNMENT.match(operand) else operand for operand in operands]
    assigned = [found[1] for found in map(ASSIGNMENT.match, operands) if found] if operands else []
    sources, compiled = loader.build(frozenset([*assigned, *dict(assignments)]))
    machine = Machine(context, sources, compiled, loader.encoding)
    try:
        machine.input.in_place = loader.in_place
        return machine.run(operands, assignments)
    finally:
        machine.close()


gawk = replace(awk, name="gawk")


def _assignments(arguments: Arguments, loader: Loader) -> list[tuple[str, str]]:
    found = []
    for key, value in arguments.given:
        if key == "field-separator":
            found.append(("FS", loader.recode(value)))
        elif key == "assign":
            assignment = ASSIGNMENT.fullmatch(value)
            if not assignment:
                raise UsageError(f"`{value}' argument to `-v' not in `var=value' form")
            found.append((assignment[1], loader.recode(assignment[2])))
    return found
