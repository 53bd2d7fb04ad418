"""Any shell command, with the prompt on its stdin."""

from codework_protocol.errors import InvalidParams
from codework_protocol.runs import AgentSpec

from .base import Adapter, Command, Launch


class ShellCommand(Adapter):
    program = "The command"
    options = frozenset({"command", "args"})
    json_lines = False
    needs_programs = False

    def __init__(self, spec: AgentSpec) -> None:
        super().__init__(spec)
        if spec.command is None:
            raise InvalidParams("The `command` agent needs `command`: a shell command to run.")
        self._script = spec.command

    def command(self, launch: Launch) -> Command:
        first_message = [] if launch.prompt is None else [launch.prompt]
        return Command(["bash", "-c", self._script, "bash", *self.spec.args, *first_message])
