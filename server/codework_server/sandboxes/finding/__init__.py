"""Finds files by name, by content and by change, in the same way on every driver."""
