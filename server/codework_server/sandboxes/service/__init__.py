"""What the daemon does with sandboxes, the same on every driver: one module for each kind of call."""
