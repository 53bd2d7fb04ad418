"""`echo`."""

from codework_shell.builtins.registry import builtin, write
from codework_shell.expand.sizes import join
from codework_shell.formats.escapes import ECHO
from codework_shell.process.state import State
from codework_shell.runtime import tick
from codework_shell.slices import strip_end


@builtin("echo", "[-neE] [arg ...]", "Write the arguments, and a newline.")
def echo(sh: State, args: list[str]) -> int:
    write(sh, echoed_text(args, "xpg_echo" in sh.options))
    return 0


def echoed_text(args: list[str], escapes: bool = False) -> str:
    end, index = "\n", 0
    for word in args:
        if word[:1] != "-" or word == "-" or strip_end(word[1:], "neE"):
            break
        tick()
        index += 1
        if "n" in word:
            end = ""
        if last := strip_end(word[1:], "n")[-1:]:
            escapes = last == "e"
    text = args[-1] if len(args) == index + 1 else join(" ", args[index:])
    if escapes:
        text, stopped = ECHO.decode_to_stop(text)
        end = "" if stopped else end
    return text + end
