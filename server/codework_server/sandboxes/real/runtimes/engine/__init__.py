"""Containers on Docker and Podman, which speak the same API."""
