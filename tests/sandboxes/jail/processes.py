"""Finds the first process of a daemon's only jail."""

from codework_server.sandboxes.real.runtimes.jail.process import JailProcess


def first_pid(daemon):
    [folder] = daemon.home.glob("sandboxes/*")
    return JailProcess(folder / "jail", folder.name).first_pid()
