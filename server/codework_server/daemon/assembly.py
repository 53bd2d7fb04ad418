"""Puts the daemon together on a home, and takes it apart again. It knows nothing of transports."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from codework_protocol import errors
from codework_shell.runtime.total import total

from ..agents.catalog import AgentCatalog
from ..agents.cli.takeover import Takeovers
from ..agents.cli.terminals import Terminals
from ..backlogs.admission import Admission
from ..backlogs.lifecycle import TaskLifecycle
from ..backlogs.requests import Requests
from ..backlogs.service import Backlogs
from ..backlogs.steps import Merging
from ..backlogs.task_runs import TaskRuns
from ..backlogs.workplaces import Workplaces
from ..config import Config
from ..machine import total_memory_limit
from ..merges.branches import Branches
from ..merges.pushes import Pushes
from ..merges.queue import MergeQueue
from ..merges.review import Review
from ..merges.updates import Updates
from ..mirrors.service import Mirrors, mirrors_folder
from ..mirrors.transfers import Transfers
from ..projects.service import Projects
from ..rpc.call import handlers_of
from ..rpc.dispatch import Dispatcher
from ..rpc.handlers.backlogs import BacklogHandlers
from ..rpc.handlers.branches import BranchHandlers
from ..rpc.handlers.egress import EgressHandlers
from ..rpc.handlers.events import EventHandlers
from ..rpc.handlers.files import FileHandlers
from ..rpc.handlers.mirrors import MirrorHandlers
from ..rpc.handlers.ports import PortHandlers
from ..rpc.handlers.processes import ProcessHandlers
from ..rpc.handlers.projects import ProjectHandlers
from ..rpc.handlers.runs import RunHandlers
from ..rpc.handlers.sandboxes import SandboxHandlers
from ..rpc.handlers.server import ServerHandlers
from ..rpc.handlers.sessions import SessionHandlers
from ..rpc.handlers.snapshots import SnapshotHandlers
from ..rpc.handlers.terminals import TerminalHandlers
from ..rpc.handlers.tokens import TokenHandlers
from ..rpc.handlers.tools import ToolHandlers
from ..rpc.handlers.usage import UsageHandlers
from ..rpc.handlers.users import ShareHandlers, UserHandlers
from ..rpc.handlers.watches import WatchHandlers
from ..runs.announcing import Announcer
from ..runs.artifacts import Artifacts
from ..runs.lifecycle import Lifecycle
from ..runs.merging import HeadMerges
from ..runs.patches import Patches
from ..runs.preparing import Preparer
from ..runs.supervisor import Supervisor
from ..runs.undo import Undo
from ..sandboxes.background.service import ProcessService
from ..sandboxes.finding.watches import Watches
from ..sandboxes.service.catalog import Catalog
from ..sandboxes.service.execs import Execs
from ..sandboxes.service.files import Files
from ..sandboxes.service.ports import Ports
from ..sandboxes.service.registry import Registry
from ..sandboxes.service.sessions import Sessions
from ..sandboxes.service.snapshots import SnapshotService
from ..store.audit import AuditTable
from ..store.backlogs import BacklogTable
from ..store.branches import BranchTable
from ..store.database import Database
from ..store.events import RunEvents
from ..store.holders import Holders
from ..store.messages import MessageTable
from ..store.runs import RunTable
from ..store.sandboxes import SandboxTable
from ..store.schema import MIGRATIONS
from ..store.sessions import SessionTable
from ..store.usage import UsageTable
from ..store.users import UserTable
from ..tasks import Tasks
from ..tools.calls import ToolCalls
from ..tools.toolbox import Toolbox
from ..users.accounts import Accounts
from ..users.audit import Audit
from ..users.guard import Guard
from ..users.ownership import Ownership
from ..users.quotas import Quotas
from ..users.tokens import Tokens
from ..users.vetting import vet_kept_agent
from ..users.withdrawing import Deletion
from .garbage import keep_collecting
from .sweeping import Sweeper

RECOVERY_SECONDS = 20
"""How long the start waits for recovery. An engine that hangs must not keep the daemon down."""


@dataclass(frozen=True, slots=True)
class Daemon:
    dispatcher: Dispatcher
    registry: Registry
    runs: Supervisor
    tokens: Tokens
    files: Files
    shutdown_seconds: float

    async def drain(self) -> None:
        """Refuses new calls, and gives the commands that are running time to end."""
        self.dispatcher.accepting = False
        deadline = time.monotonic() + self.shutdown_seconds
        entries = self.registry.entries
        while time.monotonic() < deadline and any(
            each.execs or each.phase != "running" for each in entries.values()
        ):
            await asyncio.sleep(0.02)


@asynccontextmanager
async def open_daemon(home: Path, config: Config, *, embedded: bool) -> AsyncIterator[Daemon]:
    """An embedded daemon adopts a sandbox only when it is asked for, and does no upkeep for others."""
    async with AsyncExitStack() as stack:
        total.limit = config.limits.total_memory_bytes = total_memory_limit(config.limits)
        holders = Holders(home)
        stack.callback(holders.close)
        database = await Database.open(home / "state.db", MIGRATIONS)
        stack.push_async_callback(database.close)
        user_table, ownership = UserTable(database), Ownership()
        audit = Audit(AuditTable(database), config.retention.audit_days)
        stack.push_async_callback(audit.save)
        accounts, guard = Accounts(user_table, home), Guard(ownership, audit)
        tokens = Tokens(user_table, accounts, guard.review)
        await tokens.refresh()
        pool = None
        if config.server.workers or (config.server.workers is None and not embedded):
            from ..sandboxes.virtual.workers.pool import open_pool

            pool = await stack.enter_async_context(open_pool(home, config))
        catalog = Catalog(home, config, pool)
        stack.push_async_callback(catalog.shut_down)
        registry = Registry(
            config, catalog, SandboxTable(database, holders.me), holders, embedded, accounts.principal
        )
        stack.push_async_callback(registry.shut_down)
        sessions = Sessions(registry, SessionTable(database))
        execs, run_events = Execs(registry, sessions, config.policy.exec_users), RunEvents(database, home)
        snapshots = SnapshotService(registry, sessions, config.retention)
        transfers = Transfers(home, config.limits)
        mirrors = Mirrors(home, config.policy, transfers)
        registry.on_building.append(mirrors.locate)
        if config.policy.repository_roots is not None:
            config.policy.repository_roots.append(str(mirrors_folder(home)))
        branches = Branches(registry, BranchTable(database), config.policy)
        queue, updates = MergeQueue(registry, execs, branches), Updates(registry, execs, branches, mirrors)

        toolbox = Toolbox(home, config.plugins.tools, config.mcp)
        agents = AgentCatalog(config.policy, toolbox, config.retention.run_spool_bytes, config.models)
        run_table, artifacts = RunTable(database, holders.me), Artifacts(home)
        usage_table = UsageTable(database)
        patches = Patches(registry, snapshots, artifacts)
        preparer = Preparer(
            config,
            registry,
            sessions,
            execs,
            agents,
            run_table,
            run_events,
            artifacts,
            MessageTable(database),
        )
        lifecycle = Lifecycle(
            registry, execs, sessions.table, patches, artifacts, HeadMerges(queue, branches), branches
        )
        announcer = Announcer(config.announce, home)
        stack.push_async_callback(announcer.shut_down)
        lifecycle.on_broadcast.append(announcer.announce)
        runs = Supervisor(
            preparer, lifecycle, registry, run_table, run_events, holders, config.limits.output_bytes
        )
        stack.push_async_callback(runs.shut_down)
        pushes = Pushes(branches, config.policy, runs.summary)
        task_lifecycle = TaskLifecycle(
            Workplaces(registry, execs, snapshots, branches),
            TaskRuns(runs, agents),
            Merging(branches, queue, updates, pushes),
        )
        admission, backlog_table = (
            Admission(catalog, preparer, mirrors, config.policy),
            BacklogTable(database, holders.me),
        )
        backlogs = Backlogs(admission, task_lifecycle, backlog_table, Requests(home), registry, holders)
        stack.push_async_callback(backlogs.shut_down)
        snapshots.on_restored.append(runs.announce_restore)
        takeovers = Takeovers(sessions.table)
        preparer.on_continuing += [takeovers.admit_run, vet_kept_agent]
        terminals = Terminals(registry, execs, agents.adapter, takeovers)
        stack.push_async_callback(terminals.shut_down)
        processes = ProcessService(registry)
        stack.push_async_callback(processes.shut_down)
        files, watches = Files(registry), Watches(registry)
        stack.push_async_callback(files.uploads.shut_down)
        stack.push_async_callback(watches.shut_down)
        ports = Ports(registry)
        stack.push_async_callback(ports.shut_down)

        quotas = Quotas(registry, run_table, usage_table, mirrors, config.limits)
        transfers.on_growing.append(quotas.admit_upload)
        runs.on_starting.append(quotas.admit_run)
        deletion = Deletion(home, accounts, tokens, registry, runs, run_table, mirrors)
        deletion.on_deleting.append(backlogs.delete_all)
        ownership.declare("sandbox_id", "sandbox", errors.SandboxNotFound, branches.owner)
        ownership.declare("session_id", "session", errors.SessionNotFound, sessions.owner)
        ownership.declare("run_id", "run", errors.RunNotFound, runs.owner)
        ownership.declare("resume", "run", errors.RunNotFound, runs.owner)
        ownership.declare("backlog_id", "backlog", errors.BacklogNotFound, backlogs.owner)
        ownership.declare("process_id", "process", errors.ProcessNotFound, processes.owner)
        ownership.declare("terminal_id", "terminal", errors.TerminalNotFound, terminals.owner)

        dispatcher = Dispatcher(config.limits, guard)
        for group in (
            ServerHandlers(home, embedded, config.limits, catalog, agents),
            SandboxHandlers(registry, execs),
            ProjectHandlers(Projects(home, config.policy, catalog, quotas.admit_upload)),
            SessionHandlers(sessions),
            FileHandlers(files),
            WatchHandlers(watches),
            ProcessHandlers(processes),
            SnapshotHandlers(registry, snapshots),
            EventHandlers(registry, run_events, guard),
            TokenHandlers(tokens, registry),
            UserHandlers(accounts, quotas, deletion, guard, audit),
            ShareHandlers(accounts, registry, guard, runs),
            RunHandlers(runs, patches, Undo(runs, run_table, registry, snapshots, patches)),
            UsageHandlers(usage_table),
            BranchHandlers(queue, updates, pushes, Review(branches)),
            BacklogHandlers(backlogs),
            MirrorHandlers(mirrors, transfers, branches, accounts),
            TerminalHandlers(terminals),
            EgressHandlers(registry),
            PortHandlers(ports),
            ToolHandlers(toolbox, ToolCalls(toolbox, registry, sessions, execs)),
        ):
            for method, handler in handlers_of(group):
                dispatcher.add(method, handler)

        sweeper = Sweeper(config.retention, registry, sessions, runs, run_table, artifacts)
        sweeper.chores += [tokens.delete_ended, mirrors.sweep, quotas.sweep, audit.expire]
        sweeper.chores.append(partial(backlogs.expire, config.retention.run_days))
        sweeper.recoveries.append(backlogs.recover)
        tasks = Tasks()
        stack.push_async_callback(tasks.cancel)
        if not embedded:
            await asyncio.wait([tasks.start(sweeper.recover())], timeout=RECOVERY_SECONDS)
        tasks.start(audit.keep_saving())
        tasks.start(tokens.keep_fresh())
        tasks.start(sweeper.keep_sweeping(config.server.sweep_seconds))
        tasks.start(keep_collecting(lambda: not any(entry.execs for entry in registry.entries.values())))
        yield Daemon(dispatcher, registry, runs, tokens, files, config.server.shutdown_seconds)
