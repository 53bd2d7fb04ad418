"""The names and numbers of Linux's signals."""

_STANDARD = (
    "EXIT HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP "
    "TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS"
)
SIGNALS = {
    **dict(enumerate(_STANDARD.split())),
    **{34 + n: f"RTMIN+{n}" if n else "RTMIN" for n in range(16)},
    **{64 - n: f"RTMAX-{n}" if n else "RTMAX" for n in range(14, -1, -1)},
}
NUMBERS = {name: number for number, name in SIGNALS.items()}
HARMLESS = frozenset({"EXIT", "CHLD", "CONT", "URG", "WINCH"})
"""Those that do not end a process. Signal 0 has the name of its trap."""


def signal_number(text: str) -> int | None:
    if text.isascii() and text.isdigit():
        return int(text) if len(text) < 10 and int(text) in SIGNALS else None
    return NUMBERS.get(text.upper().removeprefix("SIG"))
