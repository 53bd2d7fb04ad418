"""A backend for LangChain's deepagents."""

from __future__ import annotations

import base64
import io
import posixpath
from datetime import UTC, datetime
from itertools import islice
from typing import Any, Self

from deepagents.backends import protocol
from deepagents.backends.sandbox import MAX_BINARY_BYTES, MAX_OUTPUT_BYTES
from deepagents.backends.utils import (
    EMPTY_OLD_STRING_ERROR,
    _get_backend_read_file_type,
    compile_grep_include_glob,
    normalize_read_bounds,
)

from codework_protocol.errors import EditFailed, FileError, FileNotFound, InvalidParams, LimitExceeded
from codework_protocol.files import Entry
from codework_protocol.sandboxes import ExecResult

from ..drivers import DriverChoice
from ..generated_blocking import BlockingSandbox
from ._posix import as_lines
from ._source import Source

_MAX_MATCHES = 10_000
_PIECE_BYTES = 512 * 1024
_FOR_THE_MODEL = (FileNotFound, FileError, EditFailed, InvalidParams, LimitExceeded)
"""Failures that a model can do something about. Any other, such as a dead sandbox, ends the run."""
_BY_ERRNO = {"EACCES": protocol.PERMISSION_DENIED, "EISDIR": protocol.IS_DIRECTORY}


class CodeworkSandbox(protocol.SandboxBackendProtocol):
    """Creates a sandbox, which leaving `with` closes. A handle that is given instead stays open.

    `params` are `server`, `token`, and those of `Client.create_sandbox`.
    """

    # Not a BaseSandbox: its file tools run python3, which a virtual sandbox and many images lack.

    def __init__(self, sandbox: DriverChoice | str | BlockingSandbox = "memory", **params: Any) -> None:
        self._owned = not isinstance(sandbox, BlockingSandbox)
        if not isinstance(sandbox, BlockingSandbox):
            source = Source(sandbox, **params)
            sandbox = source.blocking_client().create_sandbox(**source.params)
        self.sandbox = sandbox

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        if self._owned:
            self.sandbox.__exit__(*failure)

    @property
    def id(self) -> str:
        return self.sandbox.id

    def execute(self, command: str, *, timeout: int | None = None) -> protocol.ExecuteResponse:
        return self.sandbox._portal.run(self.aexecute(command, timeout=timeout))

    async def aexecute(self, command: str, *, timeout: int | None = None) -> protocol.ExecuteResponse:
        # Not on a thread, as the other calls are, so that cancelling it kills the command.
        call = self.sandbox._async.exec(
            f"exec 2>&1; {command}", timeout_ms=timeout * 1000 if timeout else None
        )
        result: ExecResult = await self.sandbox._portal.wait(call)
        output = result.stdout + result.stderr + as_lines(result.notices)
        return protocol.ExecuteResponse(output, result.exit_code, result.truncated)

    def ls(self, path: str) -> protocol.LsResult:
        try:
            return protocol.LsResult(entries=[_info(path, entry) for entry in self.sandbox.entries(path)])
        except _FOR_THE_MODEL as error:
            return protocol.LsResult(error=_explain(path, error))

    def read(self, file_path: str, offset: int = 0, limit: int = 2000) -> protocol.ReadResult:
        try:
            if _get_backend_read_file_type(file_path) != "text":
                return self._read_binary(file_path)
            try:
                return self._read_lines(file_path, *normalize_read_bounds(offset, limit))
            except UnicodeDecodeError:
                return self._read_binary(file_path)
        except _FOR_THE_MODEL as error:
            return protocol.ReadResult(error=_explain(file_path, error))

    def _read_binary(self, path: str) -> protocol.ReadResult:
        data = self.sandbox.read_range(path, 0, MAX_BINARY_BYTES + 1)
        if len(data) > MAX_BINARY_BYTES:
            problem = f"Binary file exceeds maximum preview size of {MAX_BINARY_BYTES} bytes"
            return protocol.ReadResult(error=f"File '{path}': {problem}")
        return protocol.ReadResult(
            file_data={"content": base64.b64encode(data).decode(), "encoding": "base64"}
        )

    def _read_lines(self, path: str, offset: int, limit: int) -> protocol.ReadResult:
        """Fetches the file only as far as the last line that is wanted."""
        nothing: protocol.FileData = {"content": "", "encoding": "utf-8"}
        if not limit:
            return protocol.ReadResult(file_data=nothing, no_lines_requested=True)
        file = io.TextIOWrapper(io.BufferedReader(_Download(self.sandbox, path), _PIECE_BYTES), "utf-8-sig")
        file._CHUNK_SIZE = _PIECE_BYTES  # type: ignore[attr-defined]
        skipped, lines, room = sum(1 for _ in islice(file, offset)), list[str](), MAX_OUTPUT_BYTES
        while room > 0 and len(lines) < limit and (line := file.readline()):
            room -= len(line)
            cut = " [the line is cut here]" if len(line) > MAX_OUTPUT_BYTES else ""
            lines.append(line.removesuffix("\n")[:MAX_OUTPUT_BYTES] + cut)
        if not lines and skipped:
            return protocol.ReadResult(error=f"Line offset {offset} exceeds file length ({skipped} lines)")
        if not lines:
            return protocol.ReadResult(file_data=nothing)
        end, more = offset + len(lines), bool(file.read(1))
        return protocol.ReadResult(
            file_data={"content": "\n".join(lines), "encoding": "utf-8"},
            start_line=offset + 1,
            end_line=end,
            next_offset=end if more else None,
            total_lines=None if more else end,
        )

    def write(self, file_path: str, content: str) -> protocol.WriteResult:
        try:
            self.sandbox.write(file_path, content)
        except _FOR_THE_MODEL as error:
            return protocol.WriteResult(error=_explain(file_path, error))
        return protocol.WriteResult(path=file_path)

    def edit(
        self, file_path: str, old_string: str, new_string: str, replace_all: bool = False
    ) -> protocol.EditResult:
        if not old_string:
            return protocol.EditResult(error=EMPTY_OLD_STRING_ERROR)
        try:
            return protocol.EditResult(
                path=file_path, occurrences=self._replace(file_path, old_string, new_string, replace_all)
            )
        except _FOR_THE_MODEL as error:
            return protocol.EditResult(error=_explain(file_path, error))

    def _replace(self, path: str, old: str, new: str, replace_all: bool) -> int:
        # `read` shows every line ending as LF, so that is what the model sends.
        if "\n" in old + new and b"\r\n" in self.sandbox.read_range(path, 0, _PIECE_BYTES):
            try:
                return self.sandbox.edit(path, _with_crlf(old), _with_crlf(new), replace_all=replace_all)
            except EditFailed as error:
                if error.details.get("occurrences"):
                    raise
        return self.sandbox.edit(path, old, new, replace_all=replace_all)

    def delete(self, file_path: str) -> protocol.DeleteResult:
        try:
            self.sandbox.remove(file_path, recursive=True)
        except _FOR_THE_MODEL as error:
            return protocol.DeleteResult(error=_explain(file_path, error))
        return protocol.DeleteResult(path=file_path)

    def glob(self, pattern: str, path: str | None = None) -> protocol.GlobResult:
        path = self._absolute(path)
        try:
            wanted = compile_grep_include_glob(pattern)
            entries = self.sandbox.glob(_whole_path(pattern), path, ignore=False)
        except (*_FOR_THE_MODEL, ValueError) as error:
            return protocol.GlobResult(error=_explain(path, error))
        found = [_info(path, entry) for entry in entries if wanted(entry.path)]
        if len(found) > _MAX_MATCHES:
            return protocol.GlobResult(
                matches=found[:_MAX_MATCHES], truncated=True, truncation_reason="budget"
            )
        return protocol.GlobResult(matches=found)

    def grep(
        self, pattern: str, path: str | None = None, glob: str | None = None, *, max_count: int | None = None
    ) -> protocol.GrepResult:
        path, most = self._absolute(path), _MAX_MATCHES if max_count is None else max_count
        try:
            folder = (
                path if self.sandbox.stat(path, follow=True).type == "directory" else posixpath.dirname(path)
            )
            matches = self.sandbox.search(
                pattern, path, literal=True, glob=_whole_path(glob) if glob else None
            )
            found: list[protocol.GrepMatch] = [
                {"path": posixpath.join(folder, match.path), "line": match.line, "text": match.text}
                for match in islice(matches, most + 1)
            ]
        except _FOR_THE_MODEL as error:
            return protocol.GrepResult(error=_explain(path, error))
        return protocol.GrepResult(matches=found[:most], truncated=len(found) > most)

    def upload_files(self, files: list[tuple[str, bytes]]) -> list[protocol.FileUploadResponse]:
        return [self._upload(path, data) for path, data in files]

    def _upload(self, path: str, data: bytes) -> protocol.FileUploadResponse:
        if not posixpath.isabs(path):
            return protocol.FileUploadResponse(path, protocol.INVALID_PATH)
        try:
            self.sandbox.write(path, data)
        except _FOR_THE_MODEL as error:
            return protocol.FileUploadResponse(path, _code(error))
        return protocol.FileUploadResponse(path)

    def download_files(self, paths: list[str]) -> list[protocol.FileDownloadResponse]:
        return [self._download(path) for path in paths]

    def _download(self, path: str) -> protocol.FileDownloadResponse:
        if not posixpath.isabs(path):
            return protocol.FileDownloadResponse(path, error=protocol.INVALID_PATH)
        try:
            return protocol.FileDownloadResponse(path, self.sandbox.read_bytes(path))
        except _FOR_THE_MODEL as error:
            return protocol.FileDownloadResponse(path, error=_code(error))

    def _absolute(self, path: str | None) -> str:
        return posixpath.normpath(posixpath.join(self.sandbox.info.workdir, path or "."))


class _Download(io.RawIOBase):
    def __init__(self, sandbox: BlockingSandbox, path: str) -> None:
        self._sandbox, self._path, self._offset = sandbox, path, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._sandbox.read_range(self._path, self._offset, min(len(buffer), _PIECE_BYTES))
        buffer[: len(data)] = data
        self._offset += len(data)
        return len(data)


def _info(folder: str, entry: Entry) -> protocol.FileInfo:
    return {
        "path": posixpath.join(folder, entry.path),
        "is_dir": entry.type == "directory",
        "size": entry.size,
        "modified_at": datetime.fromtimestamp(entry.mtime, UTC).isoformat(),
    }


def _whole_path(pattern: str) -> str:
    """In deepagents, a glob without a slash is for the name at any depth."""
    return pattern.lstrip("/") if "/" in pattern else f"**/{pattern}"


def _with_crlf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\n", "\r\n")


def _code(error: Exception) -> str:
    if isinstance(error, FileNotFound):
        return protocol.FILE_NOT_FOUND
    if isinstance(error, FileError):
        return _BY_ERRNO.get(error.details.get("errno", ""), error.message)
    return str(error)


def _explain(path: str, error: Exception) -> str:
    """With the words that deepagents' own backends use."""
    if isinstance(error, FileNotFound):
        return f"Error: '{path}' not found"
    if isinstance(error, EditFailed) and "occurrences" in error.details:
        return f"Error: {'multiple matches' if error.details['occurrences'] else 'string not found'}. {error}"
    return f"Error: {error}"
