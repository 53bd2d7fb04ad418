from codework_protocol import methods
from codework_protocol import terminals as wire
from codework_protocol.base import Nothing

from ...agents.cli.terminals import Terminals
from ..call import Call, handles


class TerminalHandlers:
    def __init__(self, terminals: Terminals) -> None:
        self._terminals = terminals

    @handles(methods.TERMINAL_OPEN)
    async def open_terminal(self, call: Call, params: wire.OpenTerminal) -> wire.TerminalInfo:
        return await self._terminals.open(params)

    @handles(methods.TERMINAL_READ)
    async def read(self, call: Call, params: wire.ReadTerminal) -> wire.TerminalOutput:
        return await self._terminals.read(params.terminal_id, params.offset, params.wait_ms / 1000)

    @handles(methods.TERMINAL_WRITE)
    async def write(self, call: Call, params: wire.WriteTerminal) -> Nothing:
        await self._terminals.write(params.terminal_id, params.data)
        return Nothing()

    @handles(methods.TERMINAL_RESIZE)
    async def resize(self, call: Call, params: wire.ResizeTerminal) -> Nothing:
        await self._terminals.resize(params.terminal_id, params.rows, params.columns)
        return Nothing()

    @handles(methods.TERMINAL_CLOSE)
    async def close(self, call: Call, params: wire.TerminalRef) -> wire.TerminalResult:
        return await self._terminals.close(params.terminal_id)
