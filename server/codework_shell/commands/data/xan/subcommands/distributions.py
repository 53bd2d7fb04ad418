"""`xan bins`, and `xan hist`, which draws what it or `xan frequency` counts."""

import math
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import groupby, pairwise

from codework_shell.sorting import sort_in_steps

from ....context import CommandError
from ...jq.memory import paced
from ..call import Call, subcommand
from ..language.values import grouped, parse_number, plain_float
from ..layout import (
    COLOR_OPTION,
    EMPTY,
    WIDTH_OPTION,
    one_line,
    pad,
    refuse_colors,
    screen_width,
    shorten,
    width_of,
)
from ..series import Series
from ..sizes import fit_items
from ..table import Row

_BLOCKS = {"small": "╸━", "medium": "■", "large": "▏▎▍▌▋▊▉█"}
_SCALE = re.compile(r"lin|sqrt|log2|log10|(pow|log)(?:\(([0-9]{1,3}(?:\.[0-9]{1,9})?)\))?")
_PERCENT_WIDTH = 8

Bar = tuple[str, float]


def _finite(text: str) -> float | None:
    found = parse_number(text.strip())
    return float(found) if found is not None and math.isfinite(found) else None


def _number(text: str, what: str) -> float:
    if (found := _finite(text)) is None:
        raise CommandError(f"{what} must be a number, not '{text[:80]}'")
    return found


def _round_step(span: Fraction, count: int) -> Fraction:
    """1, 2 or 5 times a power of ten: whichever is nearest, by ratio, to a step that gives that count."""
    rough = span / count
    power = Fraction(10) ** math.floor(math.log10(rough.numerator) - math.log10(rough.denominator))
    return power * next(
        (factor for factor, square in ((10, 50), (5, 10), (2, 2)) if (rough / power) ** 2 >= square), 1
    )


def _round_edges(low: float, high: float, count: int) -> list[float]:
    """Round edges between the two ends. Rounding the ends outwards can ask for a larger step in turn."""
    start, stop, step = Fraction(repr(low)), Fraction(repr(high)), Fraction(0)
    for _ in range(10):
        if step == (step := _round_step(stop - start, count)):
            break
        start, stop = start // step * step, -(-stop // step) * step
    inner = (float(at * step) for at in paced(range(start // step + 1, stop // step)))
    return [low, *(edge for edge in inner if low < edge < high), high]


def _bin_count(call: Call, ordered: list[float], span: float) -> int:
    count, size = call.integer("bins", 10), len(ordered)
    if "heuristic" in call:
        rule = call.choice("heuristic", "sqrt", "sturges", "freedman-diaconis")
        count = 1 + math.ceil(math.log2(size)) if rule == "sturges" else math.ceil(math.sqrt(size))
        spread = ordered[3 * size // 4] - ordered[size // 4]
        if rule == "freedman-diaconis" and size >= 4 and spread:
            count = math.ceil(min(span / spread / 2 * math.cbrt(size), 1e18))
    count = min(max(count, 2), call.integer("max-bins", max(count, 2), least=1))
    fit_items(count)
    return count


def _bins(call: Call, ordered: list[float], low: float, high: float) -> Iterator[Row]:
    """The label, the bounds and the count of each."""
    if low == high:
        yield [grouped(low), plain_float(low), plain_float(high), str(len(ordered))]
        return
    if math.isinf(high - low):
        raise CommandError("the range of the numbers is too wide: use --min and --max")
    count = _bin_count(call, ordered, high - low)
    if "exact" in call:
        edges = [low + (high - low) / count * at for at in range(count)] + [high]
    else:
        edges = _round_edges(low, high, count)
    are_whole = all(value.is_integer() for value in paced(ordered))
    shown = [grouped(math.ceil(edge) if are_whole else edge) for edge in paced(edges)]
    left, right = max(map(len, shown[:-1])), max(map(len, shown[1:]))
    starts = [*(bisect_left(ordered, edge) for edge in paced(edges[:-1])), len(ordered)]
    style = call.choice("label", "full", "lower", "upper")
    for at, (lower, upper) in enumerate(pairwise(shown)):
        full = f">= {lower:{left}} {'<=' if at == len(edges) - 2 else '< '} {upper:{right}}"
        label = {"full": full, "lower": lower, "upper": upper}[style]
        yield [label, plain_float(edges[at]), plain_float(edges[at + 1]), str(starts[at + 1] - starts[at])]


@subcommand(
    "bins",
    "Count the numbers of each column in ranges.",
    options="""
    -s, --select COLUMNS  only these
    -b, --bins N  about this many ranges, with round bounds (default: 10)
    -e, --exact  exactly that many, of one width
    -H, --heuristic RULE  choose how many by sqrt, sturges or freedman-diaconis
    --max-bins N  but aim at no more than this
    -l, --label WHICH  full (the default), lower or upper
    -m, --min NUMBER  start here, and count what is below as <rest>
    -M, --max NUMBER  end here, and count what is above as <rest>
    -N, --no-extra  leave out the rows for <NaN>, <empty> and <rest>
    """,
)
def _bins_of_columns(call: Call) -> None:
    table = call.only_table()
    low, high = (
        _number(call.get(flag, ""), f"--{flag}") if flag in call else None for flag in ("min", "max")
    )
    columns = [
        (column, call.hold(list[float]()), Counter[str]()) for column in table.select(call.get("select"))
    ]
    for row in table:
        for column, numbers, extras in columns:
            if (value := _finite(row[column])) is None:
                extras["<NaN>" if row[column].strip() else EMPTY] += 1
            elif (low is not None and value < low) or (high is not None and value > high):
                extras["<rest>"] += 1
            else:
                numbers.append(value)
    call.out.row(["field", "value", "lower_bound", "upper_bound", "count"])
    for column, numbers, extras in columns:
        name = table.headers[column]
        if ordered := sort_in_steps(numbers):
            ends = ordered[0] if low is None else low, ordered[-1] if high is None else high
            call.out.rows([name, *cells] for cells in _bins(call, ordered, *ends))
        labels = () if "no-extra" in call else ("<NaN>", EMPTY, "<rest>")
        call.out.rows([name, label, "", "", str(extras[label])] for label in labels if extras[label])


def _scale(name: str) -> Callable[[float], float]:
    """Bends a share of the full bar by a power. A log scale is only checked: its base changes no share."""
    found = _SCALE.fullmatch(name)
    if not found or not 0 < float(found[2] or 2) <= 100:
        raise CommandError(
            f"--scale must be lin, sqrt, pow, pow(N), log, log2, log10 or log(N), not '{name}'"
        )
    exponent = {"lin": 1, "sqrt": 0.5}.get(name, float(found[2] or 2))
    return lambda share: math.pow(share, exponent)


def _by_date(bars: list[Bar]) -> list[Bar]:
    series, totals = Series(of_dates=True), dict[int, float]()
    for label, value in paced(bars):
        place = series.place(label)
        totals[place] = totals.get(place, 0) + value
    places = range(min(totals), max(totals) + 1)
    fit_items(len(places))
    return [(series.text(place), totals.get(place, 0.0)) for place in paced(places)]


def _drawn(length: float, blocks: str) -> str:
    whole, part = divmod(length, 1)
    return blocks[-1] * int(whole) + (blocks[int((len(blocks) - 1) * part)] if part > 1e-9 else "")


def _histogram(call: Call, field: str, bars: list[Bar]) -> Iterator[str]:
    total, most, unit = sum(value for _, value in bars), max(value for _, value in bars), call.get("unit", "")
    limit = call.get("domain-max", "max")
    full = most if limit == "max" else total if limit == "sum" else _number(limit, "--domain-max")
    name = "log" if "log" in call else call.get("scale", "lin")
    bend, blocks = _scale(name), _BLOCKS[call.choice("bar-size", "medium", "small", "large")]
    room = screen_width(call) - (0 if "hide-percent" in call else _PERCENT_WIDTH)
    label_width = min(room * 2 // 5, max(width_of(label) for label, _ in paced(bars)))
    count_width = max(len(grouped(value)) for _, value in paced(bars))
    width = room - label_width - count_width - width_of(unit) - 4
    if width < 1:
        raise CommandError("--cols leaves no room for the bars")

    def share(value: float) -> float:
        if not name.startswith("log"):
            return bend(min(value / full, 1)) if value > 0 and full > 0 else 0
        if value < 1 and value:
            raise CommandError(f"{plain_float(value)} cannot be shown on a log scale")
        return min(math.log(value, full), 1) if value and full > 1 else 0

    figures = f"bars: {len(bars):,}, sum: {grouped(total)}{unit}, max: {grouped(most)}{unit}"
    yield f"\nHistogram for {field} ({figures}){'' if name == 'lin' else f', {name} scale'}:\n"
    gap = call.integer("compress-gaps")
    for is_zero, run in groupby(paced(bars), lambda bar: not bar[1]):
        together = list(run)
        if is_zero and gap is not None and len(together) >= gap:
            yield "..."
            continue
        for label, value in paced(together):
            percent = "" if "hide-percent" in call else f" {value / total * 100 if total else 0:6.2f}%"
            figure = f"{grouped(value):>{count_width}}{unit}{percent}"
            bar = _drawn(share(value) * width, blocks)
            yield f"{pad(shorten(label, label_width), label_width)} |{figure}|{bar:{width}}|"


@subcommand(
    "hist",
    "Draw a bar for each row of what `xan frequency` or `xan bins` prints.",
    options=f"""
    -f, --field COLUMN  says which histogram a row belongs to (default: field, if it exists)
    -l, --label COLUMN  the label of a bar (default: value)
    -v, --value COLUMN  its number (default: count)
    --name TEXT  the histogram's name if no column gives it (default: unknown)
    -B, --bar-size SIZE  small, medium (the default) or large
    -m, --domain-max WHAT  a full bar stands for the max (the default), the sum, or a number
    -P, --hide-percent  show no percentages
    -u, --unit TEXT  write this after each number
    -D, --dates  the labels are years, months or days: sort them, and add those that are missing
    -G, --compress-gaps N  show N or more bars of 0 in a row as ...
    --scale SCALE  lin (the default), sqrt, pow, pow(N), log, log2, log10 or log(N)
    --log  the same as --scale log
    -R, --rainbow  accepted: there are no colours
    {WIDTH_OPTION}
    {COLOR_OPTION}
    """,
    common="nd",
)
def _hist(call: Call) -> None:
    refuse_colors(call)
    call.one_of("log", "scale")
    table = call.only_table()
    label, value = table.column(call.get("label", "value")), table.column(call.get("value", "count"))
    field = table.column(call.get("field", "field")) if "field" in call or "field" in table.headers else None
    histograms = call.holding(dict[str, list[Bar]]())
    for row in table:
        name = call.get("name", "unknown") if field is None else row[field]
        histograms.setdefault(name, []).append((one_line(row[label]), _number(row[value], "each value")))
    for name in sort_in_steps(list(histograms)):
        for line in _histogram(
            call, name, _by_date(histograms[name]) if "dates" in call else histograms[name]
        ):
            call.context.print(line)
    call.context.print()
