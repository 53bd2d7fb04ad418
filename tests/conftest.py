import os
import resource
import signal
import sys

import pytest
from hypothesis import settings

from codework_shell.runtime.scheduler import RECURSION_LIMIT

pytest_plugins = [
    "tests.agents.model.fixtures",
    "tests.agents.real_agents",
    "tests.daemons",
    "tests.marks",
    "tests.rigs.engines",
]

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")

# Tests run shells on the main thread, which needs the large stack that the daemon gives its own.
_, _hard = resource.getrlimit(resource.RLIMIT_STACK)
resource.setrlimit(resource.RLIMIT_STACK, (120 << 20 if _hard == resource.RLIM_INFINITY else _hard, _hard))
sys.setrecursionlimit(RECURSION_LIMIT)

# A background job starts with these ignored, and its children would inherit that. A handler is not inherited.
for _number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
    if signal.getsignal(_number) == signal.SIG_IGN:
        signal.signal(_number, lambda *_: None)


def pytest_addoption(parser):
    parser.addoption("--case", help="run only the shell case of this name, or those with this text")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs every tool that a test can ask for, so a skip there is a failure."""
    report = yield
    if report.skipped and os.environ.get("CI") and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr[-1]}"
    return report
