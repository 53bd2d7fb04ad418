"""Commands that run in a copy of the shell: `( )`, `&`, `coproc` and the stages of a pipeline."""

from __future__ import annotations

from codework_shell.expand import access, compound
from codework_shell.interp import redirects
from codework_shell.process import lifetime, traps
from codework_shell.process.jobs import start_job
from codework_shell.process.state import Compile, Run, State
from codework_shell.streams import pipe
from codework_shell.syntax import nodes


def compile_subshell(node: nodes.Subshell, compile_command: Compile) -> Run:
    body = compile_command(node.body)

    def run(sh: State) -> int:
        child = sh.fork()
        child.loops, child.jobs = 0, {}
        status = lifetime.run_process(child, body)
        sh.command = node
        return traps.finish(sh, status)

    return run


def compile_process(node: nodes.Command, compile_command: Compile) -> Run:
    """A command that is all that a subshell runs: a stage of a pipeline, or a background job."""
    if isinstance(node, nodes.Subshell):
        node = nodes.Group(node.body)
    elif isinstance(node, nodes.Redirected) and isinstance(node.command, nodes.Subshell):
        node = nodes.Redirected(node.command.body, node.redirects, node.line)
    body = compile_command(node)
    name = node.words[:1] if isinstance(node, nodes.Simple) else None

    def simple_command(sh: State) -> int:
        # Its failure is the parent's to trap.
        if "ERR" in sh.traps and not (name and name[0].text in sh.functions):
            del sh.traps["ERR"]
        sh.last_command = node
        return body(sh)

    def compound_command(sh: State) -> int:
        sh.loops = 0
        return body(sh)

    return compound_command if name is None else simple_command


def compile_background(node: nodes.Background, compile_command: Compile) -> Run:
    body = compile_process(node.command, compile_command)

    def run(sh: State) -> int:
        child = sh.fork()
        child.traps.update(INT="", QUIT="")
        child.inherited_traps = child.inherited_traps or {}
        if child.files.fds.get(0) is sh.family.stdin:
            redirects.install(child, 0, child.files.open("/dev/null"))
        start_job(sh, child, body, node.command)
        return traps.finish(sh, 0)

    return run


def compile_coprocess(node: nodes.Coprocess, compile_command: Compile) -> Run:
    body = compile_command(node.body)

    def run(sh: State) -> int:
        (commands, to_child), (from_child, answers) = pipe(), pipe()
        child = sh.fork()
        redirects.install(child, 0, commands)
        redirects.install(child, 1, answers)
        fds = [str(redirects.install_high(sh, stream)) for stream in (from_child, to_child)]
        start_job(sh, child, body, node)
        compound.assign_array(sh, node.name, [fds])
        access.assign(sh, f"{node.name}_PID", str(sh.last_job_pid))
        return traps.finish(sh, 0)

    return run
