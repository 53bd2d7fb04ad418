"""Sandboxes: their interface, their drivers, and the service that keeps the live ones."""
