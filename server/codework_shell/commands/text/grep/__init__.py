"""grep, and its forms that imply an option."""

from ...context import Context
from ...declare import Command, command
from ...options import Arguments
from .search import USAGE, grep_with

_OPTIONS = """
    -E, --extended-regexp     PATTERNS are extended regular expressions
    -F, --fixed-strings, --fixed-regexp  PATTERNS are plain strings
    -G, --basic-regexp        PATTERNS are basic regular expressions
    -P, --perl-regexp         PATTERNS are Perl regular expressions
    -e, --regexp=PATTERNS     search for PATTERNS; may be repeated
    -f, --file=FILE           read patterns from FILE, one a line
    -i, -y, --ignore-case     treat upper and lower case alike
        --no-ignore-case      tell upper from lower case (the default)
    -w, --word-regexp         a match must be a whole word
    -x, --line-regexp         a match must be a whole line
    -z, --null-data           lines end in a NUL byte
    -s, --no-messages         say nothing of files that cannot be read
    -v, --invert-match        select the lines that do not match
    -V, --version             show the version
    -m, --max-count=NUM       stop reading a file after NUM selected lines
    -b, --byte-offset         start each line with its byte offset
    -n, --line-number         start each line with its number
        --line-buffered       write each line at once (always so before waiting for input)
    -H, --with-filename       start each line with the file's name
    -h, --no-filename         never show file names
        --label=LABEL         the name to show for standard input
    -o, --only-matching       show only the matches, one a line
    -q, --quiet, --silent     show nothing, and stop at the first match
        --binary-files=TYPE   treat binary files as 'binary', 'text' or 'without-match'
    -a, --text                the same as --binary-files=text
    -I                        the same as --binary-files=without-match
    -d, --directories=ACTION  'read', 'recurse' into or 'skip' directories
    -D, --devices=ACTION      'read' or 'skip' devices and pipes
    -r, --recursive           search directories
    -R, --dereference-recursive  search directories, and follow symbolic links
        --include=GLOB        search only files whose name matches GLOB
        --exclude=GLOB        skip files whose name matches GLOB
        --exclude-from=FILE   skip files whose name matches a glob in FILE
        --exclude-dir=GLOB    skip directories whose name matches GLOB
    -L, --files-without-match  show only the names of files with no selected line
    -l, --files-with-matches  show only the names of files with a selected line
    -c, --count               show only how many lines of each file are selected
    -T, --initial-tab         align lines with a tab
    -Z, --null                end file names with a NUL byte
    -B, --before-context=NUM  show NUM lines before each selected line
    -A, --after-context=NUM   show NUM lines after each selected line
    -C, --context=NUM         show NUM lines on both sides
    -NUM                      the same as --context=NUM
        --group-separator=SEP  put SEP between groups of lines, in place of --
        --no-group-separator  put nothing between groups of lines
        --color[=WHEN], --colour[=WHEN]  colour the output: 'always', 'never' or 'auto'
    -U, --binary              keep carriage returns (always so)
"""


def _declare(name: str, summary: str, matcher: list[tuple[str, str]]) -> Command:
    def run(context: Context, arguments: Arguments) -> int:
        return grep_with(
            context, Arguments(matcher + arguments.given, arguments.operands) if matcher else arguments
        )

    usage = "[OPTION]... PATTERNS [FILE]..."
    return command(name, summary, usage=usage, options=_OPTIONS, error_status=2, hint=USAGE)(run)


grep = _declare("grep", "Print the lines that match patterns.", [])
egrep = _declare("egrep", "The same as grep -E.", [("extended-regexp", "")])
fgrep = _declare("fgrep", "The same as grep -F.", [("fixed-strings", "")])
rgrep = _declare("rgrep", "The same as grep -r.", [("recursive", "")])
