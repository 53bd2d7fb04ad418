"""One emulated process of bash: its state, traps, jobs and functions, and how it starts and ends.

The builtins and the interpreter both work on these. Where a process must compile or run a command,
as for `eval` or a trap, it calls the `Interpreter` that it was started with.
"""
