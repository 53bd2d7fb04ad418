"""The life of a run: preparing, iterations, its journal and artifacts, and undo."""
