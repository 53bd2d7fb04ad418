"""The daemon's side of the gateway, for one sandbox."""
