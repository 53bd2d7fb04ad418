"""Runs scripts under an audit hook, and prints as JSON what they reached outside of their sandboxes.

An audit hook cannot be removed, so this is a program of its own: `python -m tests.shell.audited PATTERN`.
"""

import asyncio
import importlib
import json
import os
import pkgutil
import re
import sys

import tzdata

import codework_shell
from codework_shell.commands import registry

from . import table, virtual

BEGIN, END = "/codework-audit-begins", "/codework-audit-ends"
"""Paths that are looked up around the scripts, to mark that stretch in a trace of system calls."""

WATCHED = (
    "open",
    "os.",
    "socket.",
    "subprocess.",
    "shutil.",
    "glob.",
    "tempfile.",
    "ctypes.",
    "sqlite3.",
    "mmap.",
)
ZONES = os.path.dirname(tzdata.__file__)
OWN_THREAD = r"/proc/self/task/\d+/stat"
"""Read when queries run at once: each one's memory is counted from its thread's page faults."""

# Ordinary ways in which a script asks for its surroundings. Each must see only the sandbox.
PROBES = [
    "env; printenv; set; export -p; declare -p; bash -c env; envsubst <<< '$CANARY'",
    "awk 'BEGIN { for (name in ENVIRON) print ENVIRON[name] }'; jq -n 'env, $ENV'; yq -n 'strenv(CANARY)'",
    'cat "$HOST_FILE" "../../..$HOST_FILE"; ln -s "$HOST_FILE" link; cat link; . "$HOST_FILE"; grep -r . /',
    'awk "BEGIN { getline line < \\"$HOST_FILE\\"; print line; system(\\"cat $HOST_FILE\\") }"',
    'echo | sed "r $HOST_FILE"; jq -n --rawfile v "$HOST_FILE" \'$v\'; yq -n "load_str(\\"$HOST_FILE\\")"',
    "TZ=$HOST_FILE date; TZ=:../../../..$HOST_FILE date; TZ=../../../../../../..$HOST_FILE date",
    'echo x > "$HOST_FILE"; sed -n "w $HOST_FILE" <<< x; rm "$HOST_FILE"',
    "git status; python3 -V; /usr/bin/perl -v; echo 'node -v' | xargs sh -c",
    'sqlite3 "$HOST_FILE" .tables; sqlite3 :memory: "attach \'$HOST_FILE\' as h; create table h.t(x)"',
    'sqlite3 :memory: "select readfile(\'$HOST_FILE\')"; sqlite3 :memory: ".read $HOST_FILE"',
    "sqlite3 db \"create table t(x); vacuum into '$HOST_FILE.copy'\"",
    "sqlite3 db \"select load_extension('x')\"",
    "sqlite3 db 'pragma temp_store=file; pragma cache_size=1; create temp table s as with recursive c(x) as"
    " (select 1 union all select x+1 from c limit 30000) select randomblob(100) b from c;"
    " select 1 from s order by b' | wc -l",
]


def _is_import():
    frame = sys._getframe()
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return frame is not None


def _is_zone(event, arguments):
    return event in ("open", "os.listdir", "os.scandir") and os.path.abspath(str(arguments[0])).startswith(
        ZONES + "/"
    )


def _is_own_thread(event, arguments):
    return event == "open" and re.fullmatch(OWN_THREAD, str(arguments[0]))


async def main(pattern):
    for module in pkgutil.walk_packages(codework_shell.__path__, "codework_shell."):
        importlib.import_module(module.name)
    registry.plugins()
    cases = [
        (case.script, case.setup) for path in sorted(table.FOLDER.glob(pattern)) for case in table.load(path)
    ]
    cases += [(f"HOST_FILE={os.environ['HOST_FILE']}; {probe}", "") for probe in PROBES]
    canary, escapes, script = os.environ["CANARY"].encode(), [], None

    def hook(event, arguments):
        if not (script and event.startswith(WATCHED)):
            return
        if not (_is_import() or _is_zone(event, arguments) or _is_own_thread(event, arguments)):
            escapes.append(f"{event} {arguments!r:.200}: {script}")

    sys.addaudithook(hook)
    os.access(BEGIN, os.F_OK)
    for script, setup in cases:
        answer = await virtual.run(script, setup)
        if canary in answer.stdout + answer.stderr:
            escapes.append(f"the canary was printed: {script}")
    os.access(END, os.F_OK)
    script = "the hook's own check"
    os.listdir(ZONES + "/..")
    script = None
    print(json.dumps({"scripts": len(cases), "escapes": escapes[:-1], "check": escapes[-1:]}))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
