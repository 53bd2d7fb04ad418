"""`make bench`, or `make bench ARGS="shell daemon"` for some. docs/benchmarks.md explains the figures."""

import subprocess
import sys

SUITES = [
    "shell",
    "scaling",
    "timeouts",
    "stalls",
    "daemon",
    "workers",
    "users",
    "search",
    "load",
    "containers",
    "jail",
    "files",
    "repositories",
    "gateway",
    "kubernetes",
]

failed = []
for suite in sys.argv[1:] or SUITES:
    if suite not in SUITES:
        sys.exit(f"Choose from {', '.join(SUITES)}.")
    print(f"\n== {suite}", flush=True)
    if subprocess.run([sys.executable, "-m", f"tests.benchmarks.{suite}"]).returncode:
        failed.append(suite)
sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
