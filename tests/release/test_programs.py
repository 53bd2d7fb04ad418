"""What was written for the release works against today's daemon."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.agents.model import Reply, bash
from tests.daemons import CODEWORK
from tests.rigs.repositories import make_repository

PROGRAM = Path(__file__).with_name("program.py")
SCRIPT = """
    "$0" sandbox create --id demo >/dev/null
    "$0" cp project demo:/
    "$0" exec -s demo 'cat project/README.md'
    "$0" sandbox ls | grep -c demo
    "$0" exec -s demo 'exit 3' || echo $?
    "$0" sandbox close demo >/dev/null
"""


@pytest.mark.parametrize("client", ["release", "today"])
def test_a_program_and_a_script(release, run_python, new_daemon, model, client):
    python, codework = (
        (release.python, release.codework) if client == "release" else (sys.executable, CODEWORK)
    )
    daemon = new_daemon(env=model.env).start()
    model.script(Reply("Writing.", [bash("echo written >file")]), Reply("Done."))
    run_python(python, PROGRAM, make_repository(daemon.folder / "project"), daemon=daemon)
    shown = subprocess.check_output(["bash", "-ec", SCRIPT, codework], env=daemon.env, cwd=daemon.folder)
    assert shown == b"hello\n1\n3\n"
    assert "Traceback" not in daemon.log()
