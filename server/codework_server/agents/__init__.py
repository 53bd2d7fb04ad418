"""Agents, which turn a prompt into work in a sandbox: their interface, the built-in one, and CLIs."""
