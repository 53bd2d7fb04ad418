"""The process that is the only way out of a sandbox with `egress`. It knows nothing of drivers or runs."""
