"""Subcommands for learning and trying the expression language."""

from ....context import CommandError, Unsupported
from ..call import Call, subcommand
from ..language.aggregates import AGGREGATES
from ..language.compiler import Compiler
from ..language.functions import FUNCTIONS
from ..language.registry import Frame
from ..language.values import cell
from ..language.windows import WINDOWS
from ..table import parse_row

_CHEATSHEET = r"""Columns    name, col("two words"), col("name", 1), col(-1); name? may be missing
Literals   1_000  0.5  true  null  "text\n"  /regex/i  [1, 2]  {key: "value"}
Numbers    + - * / // % **  and  == != < <= > >=  (these also compare dates)
Strings    ++  and  eq ne lt le gt ge
Logic      ! && || and or  in  not in;  empty strings and lists, 0 and null are false, but "0" is true
Calls      trim(name) is name.trim();  sort(list, reverse=true)
Indexing   list[0]  list[-1]  text[1:4]  map["key"]  map.key
Pipes      split(date, "-") | _[2] ++ _[1]
Lambdas    map(list, x => x * 2)
Clauses    a + b as sum, c as "Two Words", split(name, " ") as (first, last)
Comments   # to the end of the line

Every cell is a string, and each operator casts to what it needs: name == "x" fails, name eq "x" is right."""


@subcommand("help", "Describe the expression language.", "cheatsheet|functions|aggs|window", common="")
def _help(call: Call) -> None:
    (topic,) = call.operands("a topic: cheatsheet, functions, aggs or window", has_input=False)
    if topic == "cheatsheet":
        lines = [_CHEATSHEET]
    elif topic == "functions":
        lines = sorted(
            f"{name}({function.usage()})" for name, function in FUNCTIONS.items() if name[0].isalpha()
        )
    elif topic == "aggs":
        lines = sorted(f"{name}({', '.join(found.parameters.split())})" for name, found in AGGREGATES.items())
    elif topic == "window":
        lines = sorted(f"{name}({', '.join(found.split())})" for name, (found, _) in WINDOWS.items())
    else:
        raise Unsupported(
            f"unsupported topic '{topic}': use cheatsheet, functions, aggs or window, or 'xan {topic} --help'"
        )
    call.context.print("\n".join(lines))


@subcommand(
    "eval",
    "Print the value of one expression.",
    "EXPRESSION",
    """
    -H, --headers NAMES  the column names, as a line of CSV
    -R, --row CELLS  their cells, as a line of CSV
    """,
    common="",
)
def _eval(call: Call) -> None:
    (text,) = call.operands("EXPRESSION", has_input=False)
    headers, row = (parse_row(call.get(flag, "")) if flag in call else [] for flag in ("headers", "row"))
    if len(headers) != len(row):
        raise CommandError("--headers and --row must have the same number of cells")
    call.context.print(cell(Compiler(call.context, headers).expression(text)(Frame(row))))
