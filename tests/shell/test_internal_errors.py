"""A mistake in the shell fails the command that meets it, and no more."""

import logging

import pytest

from codework_shell.builtins import directories
from codework_shell.commands.text import reverse
from codework_shell.expand import arithmetic

from . import virtual


@pytest.fixture(autouse=True)
def mistakes(monkeypatch):
    def broken(*_):
        raise IndexError("a user's text")

    monkeypatch.setattr(reverse, "is_text", broken)
    monkeypatch.setattr(directories, "write", broken)
    monkeypatch.setattr(arithmetic._Evaluation, "value", broken)


@pytest.mark.parametrize(
    ("script", "stdout"),
    [
        ("rev <<< a; echo $?", "70\n"),
        ("echo a | rev | cat; echo ${PIPESTATUS[*]}", "0 70 0\n"),
        ("x=$(rev <<< a) || echo failed", "failed\n"),
        ("rev <<< a & wait $!; echo $?", "70\n"),
        ("echo a > f; find f -exec rev {} \\; -o -print", "f\n"),
        ("pwd; echo $?", "70\n"),
        ("echo $((a + b))\necho $?", "70\n"),
        ("echo $((a + b)) | cat; echo ${PIPESTATUS[*]}", "70 0\n"),
        ("(: $((a + b))); echo $?", "70\n"),
        ("set -e; trap 'echo $?' EXIT; rev <<< a; echo no", "70\n"),
        ("set -e; trap 'echo $?' EXIT; : $((a + b))\necho no", "70\n"),
    ],
)
async def test_the_script_goes_on(caplog, script, stdout):
    with caplog.at_level(logging.INFO):
        result = await virtual.outcome(script)
    assert result.stdout.decode() == stdout
    assert "internal error" in result.notices[0]
    assert b"internal error" in result.stderr
    assert "IndexError at " in caplog.text
    assert "Traceback" not in caplog.text and "a user's text" not in caplog.text
