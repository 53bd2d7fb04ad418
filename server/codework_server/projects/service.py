"""Answers `project.get` and `project.trust`."""

from __future__ import annotations

import asyncio
import hashlib
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.inspect import type_info

from codework_protocol.errors import CodeworkError, DriverUnavailable, Forbidden, InvalidParams, StorageFailed
from codework_protocol.mismatch import explain_mismatch
from codework_protocol.projects import PROJECT_FILE, GetProject, ProjectInfo, TrustProject, Withheld
from codework_protocol.sandboxes import CreateSandbox
from codework_protocol.settings import camel_case, unknown_key, wire_names

from ..config import Policy
from ..git.command import Git
from ..git.disk import read_record, write_record
from ..git.worktrees import ANCHOR
from ..mirrors.service import mirrors_folder
from ..principal import current
from ..sandboxes.driver import BRANCH, ISOLATED, WORKTREE, Driver
from ..sandboxes.real.planning import check_root
from ..sandboxes.service.catalog import Catalog
from .file import find_root, read_document
from .harmless import harmless_rules, withhold

FOR_ANY_DRIVER = ("env", "labels", "limits", "idleTimeoutSeconds", "options")
ENV_FILE = f"{ANCHOR}/.env"


class Trust(Struct):
    root: str
    digest: str
    version: Literal[1] = 1


class Projects:
    def __init__(
        self, home: Path, policy: Policy, catalog: Catalog, admit: Callable[[int], Awaitable[None]]
    ) -> None:
        """`admit` may refuse the caller so many more bytes on disk."""
        self._home, self._policy, self._catalog, self._admit = home, policy, catalog, admit

    async def get(self, params: GetProject) -> ProjectInfo:
        is_sent = params.text is not None
        root = Path(params.cwd) if is_sent else self._root(params.cwd)
        document = None if root is None else await asyncio.to_thread(read_document, root, params.text)
        if root is None or document is None:
            return ProjectInfo()
        sandbox = document.setdefault("sandbox", {})
        self._check_options(root, sandbox)
        committed = None if is_sent else await _committed_variables(root)
        digest = _digest(document, committed)
        stored = read_record(self._trust_file(root, is_sent), Trust)
        trusted = stored is not None and stored.digest == digest

        driver = self._catalog.get(params.driver or sandbox.get("driver", CreateSandbox().driver))
        if params.driver is not None or "driver" not in sandbox:
            _keep_what_fits(sandbox, driver, is_sent)
        isolated, withheld = ISOLATED in driver.capabilities, []
        if not trusted:
            # Nothing is below the null device, so the paths of a file that was sent are judged as text.
            withheld = withhold(document, harmless_rules(Path(os.devnull) if is_sent else root, isolated))
            if committed is not None and BRANCH in driver.capabilities:
                withheld.append(Withheld(key="sandbox.envFile", value=f"{ENV_FILE}, which is committed"))
        if BRANCH in driver.capabilities:
            sandbox["cwd"] = str(root) if isolated or ANCHOR in Path(params.cwd).parts else params.cwd
        run = document.get("run", {})
        if "promptFile" in run:
            run["promptFile"] = str(root / run["promptFile"])
        image = document.get("image", {})
        if "context" in image:
            image["context"] = str(root / image["context"])
        return ProjectInfo(
            root=str(root),
            sandbox=sandbox,
            agent=document.get("agent", {}),
            run=run,
            image=image,
            host_env=document.get("hostEnv", []),
            withheld=withheld,
            trusted=trusted,
            digest=digest,
            needs_branch=isolated and BRANCH in driver.capabilities,
        )

    async def trust(self, params: TrustProject) -> None:
        is_sent = params.text is not None
        if not (is_sent or current().admin):
            raise Forbidden("Only the admin can trust a repository on the daemon's host.")
        root = Path(params.cwd) if is_sent else self._root(params.cwd)
        if params.digest is not None:
            found = await self.get(GetProject(cwd=params.cwd, text=params.text))
            if found.root is None:
                raise InvalidParams(f"There is no {PROJECT_FILE} to trust. `codework init` writes one.")
            if found.digest != params.digest:
                raise InvalidParams(f"{found.root}/{PROJECT_FILE} has changed meanwhile. Read it again.")
            await self._admit(len(params.cwd))
        try:
            if root is not None and params.digest is not None:
                write_record(self._trust_file(root, is_sent), Trust(str(root), params.digest))
            elif root is not None:
                self._trust_file(root, is_sent).unlink(missing_ok=True)
        except OSError as error:
            raise StorageFailed(f"The trust could not be stored: {error}") from None

    def _root(self, cwd: str) -> Path | None:
        if not os.path.isabs(cwd) or "\0" in cwd:
            raise InvalidParams("`cwd` must be the absolute path of a folder on the daemon's host.")
        check_root(cwd, self._policy)
        if root := find_root(Path(cwd), self._home):
            check_root(root, self._policy)
        return root

    def _trust_file(self, root: Path, is_sent: bool) -> Path:
        """Trust in a file that was sent is the caller's own. It widens none of their grants."""
        name = f"{hashlib.sha256(os.fsencode(root)).hexdigest()}.json"
        return (mirrors_folder(self._home, current().user) if is_sent else self._home / "trusted") / name

    def _check_options(self, root: Path, sandbox: dict[str, Any]) -> None:
        """Also gives them their names on the wire."""
        options = sandbox.get("options", {})
        try:
            shape = self._catalog.get(sandbox["driver"]).options_type() if "driver" in sandbox else None
            if options and "driver" not in sandbox:
                self._check_any_driver_takes(options)
            if shape is None:
                options = {camel_case(name): value for name, value in options.items()}
            else:
                options = wire_names(options, type_info(shape), "sandbox.options.")
                msgspec.convert(options, shape)
        except msgspec.ValidationError as error:
            why = explain_mismatch(error, shape or dict)
            raise InvalidParams(f"{root / PROJECT_FILE}: in `sandbox.options`: {why}.") from None
        except CodeworkError as error:
            raise InvalidParams(f"{root / PROJECT_FILE}: {error.message}") from None
        if options:
            sandbox["options"] = options

    def _check_any_driver_takes(self, options: dict[str, Any]) -> None:
        known: set[str] = set()
        for name in self._catalog.names():
            with suppress(DriverUnavailable):
                known |= _option_names(self._catalog.get(name)) or set()
        for name in options:
            if camel_case(name) not in known:
                raise unknown_key(name, sorted(known), "sandbox.options.")


def _option_names(driver: Driver) -> set[str] | None:
    """None if the driver does not say."""
    if (shape := driver.options_type()) is None:
        return None if BRANCH in driver.capabilities else set()
    return {field.encode_name for field in msgspec.structs.fields(shape)}


def _keep_what_fits(sandbox: dict[str, Any], driver: Driver, is_sent: bool) -> None:
    """For a driver that the file did not choose: a memory sandbox has no hooks, nor `local` an image."""
    sandbox.pop("driver", None)
    if BRANCH not in driver.capabilities:
        for name in sandbox.keys() - FOR_ANY_DRIVER:
            del sandbox[name]
    if not (is_sent or WORKTREE in driver.capabilities):
        sandbox.pop("copyToWorktree", None)
    if ISOLATED not in driver.capabilities and "secrets" not in sandbox:
        sandbox.pop("egress", None)
    if "options" in sandbox and (taken := _option_names(driver)) is not None:
        sandbox["options"] = {name: value for name, value in sandbox["options"].items() if name in taken}


async def _committed_variables(root: Path) -> bytes | None:
    """The user's own `.env` may take the daemon's variables. One that came with the clone may not."""
    path = root / ENV_FILE
    if not path.is_file() or await Git(root).ask("ls-files", "--error-unmatch", "--", ENV_FILE) is None:
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _digest(document: dict[str, Any], variables: bytes | None) -> str:
    """Of all settings, since a harmless one, such as a hook, gains from one that was trusted."""
    return hashlib.sha256(msgspec.json.encode([document, variables], order="sorted")).hexdigest()
