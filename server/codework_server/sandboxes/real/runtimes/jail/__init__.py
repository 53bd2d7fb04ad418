"""The runtime of the `jail` driver: the host's own programs, under bubblewrap."""
