"""Sandboxes for agent frameworks. Each module needs the extra of its name, and none is imported here."""
