"""sum."""

from collections.abc import Iterator

from ...runtime import tick
from ...tuning import step
from ..context import Context
from ..declare import command
from ..options import Arguments
from .inputs import describe

_BYTES_AT_ONCE = step(4096)


def _bsd(chunks: Iterator[bytes]) -> str:
    total = size = 0
    for data in chunks:
        size += len(data)
        for start in range(0, len(data), _BYTES_AT_ONCE):
            tick()
            for byte in data[start : start + _BYTES_AT_ONCE]:
                total = ((total >> 1 | (total & 1) << 15) + byte) & 0xFFFF
    return f"{total:05} {-(-size // 1024):5}"


def _system_v(chunks: Iterator[bytes]) -> str:
    total = size = 0
    for data in chunks:
        total, size = (total + sum(data)) & 0xFFFFFFFF, size + len(data)
    for _ in range(2):
        total = (total & 0xFFFF) + (total >> 16)
    return f"{total} {-(-size // 512)}"


@command(
    "sum",
    "Print a 16-bit checksum and a count of blocks for each file.",
    options="""
    -r          BSD's checksum and blocks of 1024 bytes, the default
    -s, --sysv  System V's checksum and blocks of 512 bytes
    """,
)
def sum_files(context: Context, arguments: Arguments) -> None:
    summarize = _system_v if arguments.last_of("r", "sysv") == "sysv" else _bsd
    for operand in arguments.operands or ["-"]:
        try:
            with context.open(operand) as stream:
                summary = summarize(context.chunks(stream))
        except OSError as error:
            context.fail(describe(operand, error))
        else:
            context.print(f"{summary} {operand}" if arguments.operands else summary)
