"""A sandbox environment for Inspect, which finds it by an entry point: `--sandbox codework`."""

from __future__ import annotations

import errno
import json
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal, overload

import anyio
import msgspec
from inspect_ai.util import (
    ExecResult,
    OutputLimitExceededError,
    SandboxEnvironment,
    SandboxEnvironmentConfigType,
    SandboxEnvironmentLimits,
    SandboxEnvironmentSpec,
    SandboxTimeoutError,
    SandboxUnavailableError,
    SandboxUserUnsupportedError,
    sandboxenv,
)
from pydantic import BaseModel

from codework_protocol.errors import Forbidden, InvalidParams, SandboxFailed, SandboxNotFound, Unsupported

from ..drivers import DriverChoice
from ..sandbox import Sandbox
from . import _posix
from ._source import Source

NAME = "codework"
LABEL = "inspect-task"


class CodeworkConfig(BaseModel, frozen=True, extra="allow"):
    """Its other fields are `server` and those of `Client.create_sandbox`. It goes into the eval's log."""

    driver: str = "memory"
    options: dict[str, Any] = {}

    def __hash__(self) -> int:
        return hash(json.dumps(self.model_dump(mode="json"), sort_keys=True))


def codework(sandbox: DriverChoice | str = "memory", **params: Any) -> SandboxEnvironmentSpec:
    """The `sandbox` of a task or a sample. `params` are `server` and those of `Client.create_sandbox`."""
    if "token" in params:
        raise ValueError("Inspect would log the token. Set CODEWORK_TOKEN, or run `codework login`.")
    choice = DriverChoice(sandbox) if isinstance(sandbox, str) else sandbox
    fields = msgspec.to_builtins({"driver": choice.name, "options": choice.options, **params}, enc_hook=str)
    if any(secret.get("value") for secret in (fields.get("secrets") or {}).values()):
        raise ValueError(
            "Inspect would log the secret's value. Name a variable of the daemon with `fromEnv`."
        )
    return SandboxEnvironmentSpec(NAME, CodeworkConfig(**fields))


def _source(config: SandboxEnvironmentConfigType | None) -> Source:
    if isinstance(config, str):
        # Inspect takes any text for a file, and puts the task's folder before it.
        path = Path(config)
        is_file = path.suffix == ".toml"
        config = CodeworkConfig(
            **tomllib.loads(path.read_text("utf-8-sig")) if is_file else {"driver": path.name}
        )
    chosen = CodeworkConfig.model_validate(config or {})
    return Source(DriverChoice(chosen.driver, chosen.options), **chosen.model_extra or {})


@sandboxenv(name=NAME)
class CodeworkSandboxEnvironment(SandboxEnvironment):
    """Each sample has a sandbox of its own."""

    def __init__(self, sandbox: Sandbox) -> None:
        super().__init__()
        self.sandbox = sandbox

    @classmethod
    def config_files(cls) -> list[str]:
        return ["codework.toml"]

    @classmethod
    def config_deserialize(cls, config: dict[str, Any]) -> BaseModel:
        return CodeworkConfig(**config)

    @classmethod
    async def sample_init(
        cls, task_name: str, config: SandboxEnvironmentConfigType | None, metadata: dict[str, str]
    ) -> dict[str, SandboxEnvironment]:
        source = _source(config)
        labels = {**(source.params.get("labels") or {}), LABEL: task_name}
        return {"default": cls(await source.create(labels=labels))}

    @classmethod
    async def sample_cleanup(
        cls,
        task_name: str,
        config: SandboxEnvironmentConfigType | None,
        environments: dict[str, SandboxEnvironment],
        interrupted: bool,
    ) -> None:
        discard = _source(config).is_scratch  # Or a large eval would leave a folder for each sample.
        with anyio.CancelScope(shield=True):
            for environment in environments.values():
                with suppress(SandboxNotFound):
                    await environment.as_type(cls).sandbox.close(discard=discard)

    @classmethod
    async def cli_cleanup(cls, id: str | None) -> None:
        client = await _source(None).client()
        for info in await client.sandboxes():
            if LABEL in info.labels and id in (None, info.sandbox_id):
                await client.sandbox_close(sandbox_id=info.sandbox_id)
                print(f"Closed {info.sandbox_id}")

    def default_polling_interval(self) -> float:
        return 0.2

    async def exec(
        self,
        cmd: list[str],
        input: str | bytes | None = None,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        user: str | None = None,
        timeout: int | None = None,
        timeout_retry: bool = True,
        concurrency: bool = True,
    ) -> ExecResult[str]:
        stdin = input.encode() if isinstance(input, str) else input or b""
        with _sandbox_errors(user):
            done = await _posix.run(
                self.sandbox,
                _posix.command_line(cmd),
                stdin=stdin,
                cwd=cwd,
                env=env,
                user=user,
                timeout=timeout,
            )
        stdout, stderr = done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace")
        longest = max(len(done.stdout), len(done.stderr))
        if done.timed_out:
            raise SandboxTimeoutError(
                f"Command timed out after {timeout} s", stdout + stderr, reason="command"
            )
        if done.truncated or longest > SandboxEnvironmentLimits.MAX_EXEC_OUTPUT_SIZE:
            ours = longest <= SandboxEnvironmentLimits.MAX_EXEC_OUTPUT_SIZE
            limit = "`outputBytes`" if ours else SandboxEnvironmentLimits.MAX_EXEC_OUTPUT_SIZE_STR
            raise OutputLimitExceededError(limit, stdout + stderr)
        if done.exit_code == 126 and f"{cmd[0]}: Permission denied" in stderr:
            raise PermissionError(errno.EACCES, "Permission denied", cmd[0])
        return ExecResult(done.exit_code == 0, done.exit_code, stdout, stderr)

    async def write_file(self, file: str, contents: str | bytes, *, user: str | None = None) -> None:
        with _sandbox_errors(user):
            data = contents.encode() if isinstance(contents, str) else contents
            await _posix.write_file(self.sandbox, file, data, user)

    @overload
    async def read_file(self, file: str, text: Literal[True] = True, *, user: str | None = None) -> str: ...

    @overload
    async def read_file(self, file: str, text: Literal[False], *, user: str | None = None) -> bytes: ...

    async def read_file(self, file: str, text: bool = True, *, user: str | None = None) -> str | bytes:
        try:
            with _sandbox_errors(user):
                data = await _posix.read_file(
                    self.sandbox, file, user, SandboxEnvironmentLimits.MAX_READ_FILE_SIZE
                )
        except OSError as error:
            if error.errno != errno.EFBIG:
                raise
            raise OutputLimitExceededError(SandboxEnvironmentLimits.MAX_READ_FILE_SIZE_STR, None) from None
        return data.decode() if text else data


@contextmanager
def _sandbox_errors(user: str | None) -> Iterator[None]:
    try:
        yield
    except (SandboxNotFound, SandboxFailed) as error:
        raise SandboxUnavailableError(error.message) from error
    except (Unsupported, Forbidden, InvalidParams) as error:
        if user is None or (isinstance(error, InvalidParams) and "user" not in error.details):
            raise
        raise SandboxUserUnsupportedError(error.message) from error
