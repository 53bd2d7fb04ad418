"""The daemon's copies of repositories that are elsewhere: at a git URL, or on a caller's machine."""
