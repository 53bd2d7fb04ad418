"""A worker's journal: an unlinked file that the daemon also holds, so it outlives the worker only.

A family is a sandbox and the forks that share its content. Each family has a log of its own in the
file. The daemon knows where each log lies and how much of it counts, so a write that a kill cut short
is never read, and one family is replayed or compacted without touching the others.
"""
