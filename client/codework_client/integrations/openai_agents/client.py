"""Creates, resumes and deletes sessions."""

from __future__ import annotations

import uuid
from typing import Any

from agents.sandbox.manifest import Manifest
from agents.sandbox.session import BaseSandboxClient, SandboxSession, SandboxSessionState
from agents.sandbox.snapshot import SnapshotBase, SnapshotSpec, resolve_snapshot

from codework_protocol.errors import SandboxNotFound

from ...drivers import DriverChoice
from ...sandbox import Sandbox
from .._source import Source
from .session import CodeworkSession, CodeworkSessionState


class CodeworkSandboxClient(BaseSandboxClient[None]):
    """Each session has a sandbox. `params` are `server`, `token`, and those of `Client.create_sandbox`."""

    backend_id = "codework"
    supports_default_options = True

    def __init__(self, sandbox: DriverChoice | str = "memory", **params: Any) -> None:
        self._source = Source(sandbox, **params)

    async def create(
        self,
        *,
        snapshot: SnapshotSpec | SnapshotBase | None = None,
        manifest: Manifest | None = None,
        options: None = None,
    ) -> SandboxSession:
        manifest = self._validate_manifest_for_create(manifest or Manifest())
        sandbox = await self._source.create()
        # The SDK cannot work in "/", which is a virtual sandbox's workdir.
        if manifest.root == Manifest().root and sandbox.info.workdir != "/":
            manifest = manifest.model_copy(update={"root": sandbox.info.workdir})
        # A repository keeps its own work. An archive laid over it later would undo newer commits.
        snapshot = None if self._in_repository(sandbox) else snapshot
        session_id = uuid.uuid4()
        state = CodeworkSessionState(
            session_id=session_id,
            manifest=manifest,
            snapshot=resolve_snapshot(snapshot, str(session_id)),
            sandbox_id=sandbox.id,
            branch=sandbox.branch,
        )
        return self._wrap_session(CodeworkSession(state, sandbox, preserved=False))

    async def resume(self, state: SandboxSessionState) -> SandboxSession:
        """In the same sandbox if it is still open. A new one has the branch, or else the snapshot."""
        if not isinstance(state, CodeworkSessionState):
            raise TypeError(f"The state is that of a {state.type!r} session, not of a codework one.")
        state.assert_path_grants_rebound()
        try:
            sandbox, preserved = await self._source.attach(state.sandbox_id), True
        except SandboxNotFound:
            sandbox = await self._source.create(branch=state.branch)
            state.sandbox_id, preserved = sandbox.id, self._in_repository(sandbox)
        return self._wrap_session(CodeworkSession(state, sandbox, preserved))

    def _in_repository(self, sandbox: Sandbox) -> bool:
        return "worktree" in sandbox.info.capabilities and not self._source.is_scratch

    async def delete(self, session: SandboxSession) -> SandboxSession:
        await session.shutdown()
        return session

    def deserialize_session_state(self, payload: dict[str, object]) -> SandboxSessionState:
        return self._deserialize_session_state_payload(payload, CodeworkSessionState)
