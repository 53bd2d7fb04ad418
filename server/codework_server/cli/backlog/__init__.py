"""`codework backlog`."""
