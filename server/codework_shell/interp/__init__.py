"""Runs scripts. Each command is compiled once to a closure that takes a `State` and returns a status."""

from codework_shell.interp.sessions import new_state
from codework_shell.interp.shells import run_script
from codework_shell.process.state import State

__all__ = ["State", "new_state", "run_script"]
