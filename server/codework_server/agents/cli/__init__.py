"""Agents that are programs in a sandbox: unattended in a run, or on a terminal."""
