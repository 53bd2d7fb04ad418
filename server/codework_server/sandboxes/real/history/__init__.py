"""Git inside a sandbox: its branch, its snapshots, and the work that closing must not lose."""
