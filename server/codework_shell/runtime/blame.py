"""Says whose code the process ran last, in memory that a supervisor can read after it has stuck or died."""

from contextvars import ContextVar

caller: ContextVar[tuple[int, int]] = ContextVar("caller", default=(0, 0))
"""Two numbers of the embedder's choice. An execution keeps those of the context that began it."""

marks: list[int] | memoryview = [0, 0]
"""The scheduler writes an execution's two numbers here before it resumes one of its tasks."""


def write_to(shared: memoryview) -> None:
    global marks
    marks = shared
