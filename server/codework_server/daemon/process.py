"""Runs a daemon's loop on a thread with a large stack, while the main thread takes the signals."""

from __future__ import annotations

import asyncio
import logging
import os
import resource
import signal
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from threading import Timer

from codework_shell.runtime.stack import start_with_large_stack

from . import garbage

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
WIND_UP_SECONDS = 3

log = logging.getLogger(__name__)


def run_until_stopped(main: Callable[[asyncio.Event], Awaitable[None]], shutdown_seconds: float) -> None:
    """`main` is given the event that a signal sets. A second interrupt ends the process at once.

    After SIGTERM or SIGHUP the process ends in time, whatever is stuck. The next recovers as from a crash.
    """
    _allow_many_connections()
    garbage.tune()
    loop, stop = asyncio.new_event_loop(), asyncio.Event()
    outcome: Future[None] = Future()

    async def entry() -> None:
        await main(stop)

    def run() -> None:
        try:
            with asyncio.Runner(loop_factory=lambda: loop) as runner:
                runner.run(entry())
        except BaseException as error:
            outcome.set_exception(error)
        else:
            outcome.set_result(None)

    def on_signal(number: int, _: object) -> None:
        if stop.is_set() and number == signal.SIGINT:
            os._exit(128 + number)
        if number != signal.SIGINT:
            _exit_within(shutdown_seconds + WIND_UP_SECONDS)
        if not loop.is_closed():
            loop.call_soon_threadsafe(stop.set)

    for number in _STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN or number != signal.SIGHUP:
            signal.signal(number, on_signal)
    thread = start_with_large_stack(run, "codework-loop")
    while thread.is_alive():
        # A signal that lands on another thread is handled only when this one wakes.
        thread.join(0.5)
    outcome.result()
    _exit_within(
        WIND_UP_SECONDS
    )  # Python waits for threads at exit, and one may be in a call to a frozen engine.


def _exit_within(seconds: float) -> None:
    def give_up() -> None:
        log.warning("the shutdown is stuck; ending now, and leaving the rest to the next start")

    # The exit has a timer of its own, since writing to the log can block too.
    for timer in (Timer(seconds - 0.1, give_up), Timer(seconds, os._exit, [0])):
        timer.daemon = True
        timer.start()


def _allow_many_connections() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 12_288 if hard == resource.RLIM_INFINITY else min(12_288, hard)
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
