"""The base classes of version 0.1 for a driver with its own filesystem. New drivers supply a `Runtime`."""
