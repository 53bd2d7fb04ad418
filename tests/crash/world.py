"""The daemon, its engines and its repository, and what must be true of them after any kill."""

import asyncio
import json
import os
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

from codework_client import DriverChoice, local
from codework_protocol.errors import SandboxNotFound
from codework_server.git.repository import safe_name
from tests.rigs.engines import locked
from tests.rigs.repositories import git


class World:
    def __init__(self, daemon, client, clock, engines, pods, repository):
        self.daemon, self.client, self.clock, self.repository = daemon, client, clock, repository
        self.drivers = {each.name: DriverChoice(each.name, each.options()) for each in engines}
        if engines:
            self.drivers["local"] = local()
            # Work goes in and out of this one as it does for a pod.
            self.drivers["transfer"] = DriverChoice(engines[0].name, engines[0].options(sharedFiles=False))
        if pods:
            self.drivers["kubernetes"] = pods.choice()
        self.checked = Counter()
        self.kept, self.preserved = set(), set()
        """The branches that may outlast their sandbox, and those whose worktree may too."""
        self.writing = False
        self._engines, self._pods = engines, pods
        self._held = {}
        self._in_memory = None

    async def hold(self, sandbox):
        """From now on it must come through every kill as it is."""
        containers = await asyncio.to_thread(self._containers)
        self._held[sandbox.id] = _identity(sandbox.info, containers)

    def let_go(self, sandbox, preserved):
        del self._held[sandbox.id]
        if preserved:
            self.preserved.add(sandbox.branch)

    def landing(self):
        """What the dead daemon's own state says that it was in the middle of."""
        with closing(sqlite3.connect(f"file:{self.daemon.home}/state.db?mode=ro", uri=True)) as state:
            sandboxes = state.execute(
                "SELECT id, state, body FROM sandboxes WHERE state != 'ended'"
            ).fetchall()
            runs = state.execute("SELECT info, progress FROM runs WHERE status = 'running'").fetchall()
        places = {"sqldb write"} if self.writing else set()
        for _, phase, body in sandboxes:
            if phase != "running" and (record := json.loads(body)["record"]) is not None:
                transfers = record.get("place", {}).get("remote")
                places.add(f"{'transfer' if transfers else json.loads(body)['info']['driver']} {phase}")
        for info, progress in ((json.loads(info), json.loads(progress)) for info, progress in runs):
            closed = info["sandboxId"] not in {each[0] for each in sandboxes}
            merging = progress["stage"] == "closing" and closed and progress["outcome"] == "succeeded"
            places.add("run merging" if merging else f"run {progress['stage']}")
        return places

    async def faults(self):
        """Nothing is created meanwhile, so whatever belongs to no listed sandbox has leaked."""
        live = {info.sandbox_id: info for info in await self.client.sandboxes()}
        containers = await asyncio.to_thread(self._containers)
        found = [f"the container of {name} leaked" for name in containers if name not in live]
        found += [f"{name} has two containers" for name, ids in containers.items() if len(ids) > 1]
        found += [
            f"{name} is {info.state}" for name, info in live.items() if info.state in ("stopped", "failed")
        ]
        for name, before in self._held.items():
            if (now := name in live and _identity(live[name], containers)) != before:
                found.append(f"{name} was {before}, and is {now}")
        found += await asyncio.to_thread(self._git_leaks, {info.branch for info in live.values()})
        return found + await self._memory_faults()

    def _containers(self):
        found = {}
        for _, each in self._own_containers():
            found.setdefault(each["Labels"]["codework.sandbox"], []).append(each["Id"])
        for pod in self._pods.namespace.items("pods") if self._pods else ():
            if "deletionTimestamp" not in (facts := pod["metadata"]):
                found.setdefault(facts["annotations"]["codework.sandbox"], []).append(facts["uid"])
        return found

    def _own_containers(self):
        for engine in self._engines:
            for each in engine.api.containers(all=True, filters={"label": "codework.sandbox"}):
                # Podman lists a container that it is removing without its labels.
                if (each["Labels"] or {}).get("codework.home", "").endswith(str(self.daemon.home)):
                    yield engine, each

    def git_on_worktrees(self, *arguments):
        """Git races with itself there, so this takes turns with the daemon."""
        with locked(self.repository / ".git/codework/worktrees.lock"):
            return git(self.repository, *arguments)

    def _git_leaks(self, in_use):
        listed = self.git_on_worktrees(
            "for-each-ref", "--format=%(refname:short) %(worktreepath)", "refs/heads"
        )
        worktrees = {
            branch: path for branch, _, path in (line.partition(" ") for line in listed.splitlines())
        }
        del worktrees["main"]
        leaked = [f"the branch {each}" for each in worktrees.keys() - in_use - self.kept]
        leaked += [
            f"the worktree {worktrees[each]}"
            for each in worktrees.keys() - in_use - self.preserved
            if worktrees[each]
        ]
        return [f"{each} leaked" for each in leaked]

    async def _memory_faults(self):
        before, self._in_memory = self._in_memory, await self.client.create_sandbox()
        try:
            if before:
                await before.exec("true")
                return [f"the memory sandbox {before.id} outlived its process"]
        except SandboxNotFound as error:
            if "ended with its process" not in error.message:
                return [error.message]
            self.checked["memory sandboxes that said they had ended"] += 1
        return []

    async def leftovers(self):
        """Closes the last sandboxes, and names all that is still there."""
        for name in (*self._held, self._in_memory.id):
            await self.client.sandbox_close(sandbox_id=name)
        home, anchor = self.daemon.home, self.repository / ".codework"
        folders = [
            home / "sandboxes",
            home / "sqldb",
            anchor / "worktrees",
            self.repository / ".git/worktrees",
        ]
        left = [
            *(info.sandbox_id for info in await self.client.sandboxes()),
            *(path for folder in folders for path in folder.glob("[!.]*")),
            *anchor.glob("state/trash.*"),
            *self._containers(),
            *self._stray_refs(),
            *(f"the process {pid}" for pid in _processes_in(self.repository)),
        ]
        git(self.repository, "fsck", "--no-dangling")
        git(self.repository / "library", "fsck", "--no-dangling")
        return [f"{each} was left at the end" for each in left] + self._git_leaks(set())

    def _stray_refs(self):
        """The record of a merge stays for as long as its branch, which a preserved worktree keeps."""
        branches = git(self.repository, "for-each-ref", "--format=%(refname:short)", "refs/heads").split()
        records = tuple(f"refs/codework/merged/{safe_name(each)}/" for each in branches)
        refs = git(self.repository, "for-each-ref", "--format=%(refname)", "refs/codework").split()
        return [ref for ref in refs if not ref.startswith(records)]

    def remove_containers(self):
        for engine, container in self._own_containers():
            engine.api.remove_container(container["Id"], force=True, v=True)


def _identity(info, containers):
    return info.created_at, info.worktree_path, containers.get(info.sandbox_id)


def _processes_in(folder):
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if os.readlink(process / "cwd").startswith(str(folder)):
                yield process.name
        except OSError:
            continue
