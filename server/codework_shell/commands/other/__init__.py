"""Commands about time, numbers, processes and the environment."""

MODULES = {
    "bc": "bc",
    "date": "date",
    "environment": "env envsubst printenv which",
    "expr": "expr",
    "factor": "factor",
    "flock": "flock",
    "getopt": "getopt",
    "launching": "nice nohup setsid stdbuf",
    "numfmt": "numfmt",
    "pgrep": "killall pgrep pidof pkill",
    "ps": "ps",
    "system": "arch clear getconf groups hostname id logname nproc sync tty uname uuidgen whoami",
    "timing": "sleep timeout",
}
"""The commands in each module."""
