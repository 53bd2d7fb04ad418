"""Lists of tasks, each taken from a prompt to a tested commit, on top of runs and merges."""
