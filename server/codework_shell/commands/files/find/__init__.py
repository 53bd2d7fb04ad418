"""find."""

import errno
from contextlib import ExitStack

from ...context import CommandError, Context
from ...declare import command
from ...options import Arguments
from ...quoting import quote_value
from ...text.inputs import read_names
from ...walk import Entry, stat_through, walk
from .expression import parse_expression
from .search import Predicate, Quit, Search

_EXPRESSION = """
    -P                      follow no links (the default)
    -H                      follow the links that are paths
    -L                      follow all links

    Operators: ( EXPR ), ! EXPR, -not EXPR, EXPR -a|-and EXPR, EXPR -o|-or EXPR, EXPR , EXPR
    Options: -daystart -depth -files0-from FILE -follow -maxdepth N -mindepth N -regextype TYPE -xdev
      and -mount -noleaf -warn -nowarn -ignore_readdir_race -noignore_readdir_race
    Tests, where N may be +N or -N: -name -iname -path -ipath -lname -ilname -wholename -iwholename PATTERN;
      -regex -iregex REGEX;
      by kind and size: -type -xtype [bcdflps],... -size N[bcwkMG] -empty -links N -inum N -samefile FILE;
      by time: -atime -ctime -mtime -amin -cmin -mmin -used N;
      against a reference: -newer -anewer -cnewer FILE -newerXY REFERENCE;
      by access: -perm [-/]MODE -readable -writable -executable -user -group NAME -uid -gid N;
      and -nouser -nogroup -fstype TYPE -true -false
    Actions: -print -print0 -printf FORMAT -ls -fprint -fprint0 -fls FILE -fprintf FILE FORMAT -delete -prune
      and -quit; -exec -execdir COMMAND ; or COMMAND {} +; -ok -okdir COMMAND ;
"""


def _is_path(word: str) -> bool:
    return word not in ("!", "(") and (word == "-" or not word.startswith("-"))


def _visit(search: Search, root: str, predicate: Predicate) -> None:
    context = search.context

    def on_error(entry: Entry, error: OSError) -> None:
        if error.errno == errno.ELOOP and entry.stat.is_dir:
            above = entry.path
            while context.fs.stat(above := above.rpartition("/")[0] or "/").ino != entry.stat.ino:
                pass
            loop = f"{quote_value(entry.path)} is part of the same file system loop as {quote_value(above)}"
            context.fail(f"File system loop detected; {loop}.")
        else:
            search.complain(entry.path, error)

    try:
        found = stat_through(context.fs, root, search.links != "-P")
    except OSError as error:
        search.complain(root, error)
        return
    search.root = root
    least, most, children_first = search.min_depth, search.max_depth, search.children_first
    for entry in walk(context.fs, root, found, on_error, follow=search.links == "-L", leave=children_first):
        if entry.depth >= most:
            entry.descend = False
        if entry.depth >= least and not (children_first and entry.descend and not entry.leaving):
            predicate(entry)


@command(
    "find",
    "Walk trees, in the order of their names, and evaluate an expression for each file.",
    usage="[-H] [-L] [-P] [PATH]... [EXPRESSION]",
    options=_EXPRESSION,
    parsing="raw",
)
def find(context: Context, arguments: Arguments) -> None:
    words = arguments.operands[::-1]
    with ExitStack() as outputs:
        search = Search(context, outputs)
        while words and words[-1] in ("-H", "-L", "-P", "-O0", "-O1", "-O2", "-O3", "--"):
            word = words.pop()
            search.links = word if word[1] in "HLP" else search.links
        roots = []
        while words and _is_path(words[-1]):
            roots.append(words.pop())
        predicate = parse_expression(search, words)
        if search.roots_file is not None:
            if roots:
                raise CommandError(
                    f"extra operand {quote_value(roots[0])}\n"
                    "find: file operands cannot be combined with -files0-from"
                )
            roots = read_names(context, search.roots_file, b"\0")
        elif not roots:
            roots = ["."]
        try:
            for root in roots:
                _visit(search, root, predicate)
        except Quit:
            pass
        for finish in search.finishers:
            finish()
