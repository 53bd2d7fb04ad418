"""A short path to the helpers of the contract suite, which ships in the package."""

from codework_server.testing.helpers import EVERY_BYTE, archive, host_tree, output, started

__all__ = ["EVERY_BYTE", "archive", "host_tree", "output", "started"]
