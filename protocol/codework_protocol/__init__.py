"""The wire: message types, the method table and errors. All else is generated from these."""

VERSION = "0.2.0"
PROTOCOL_VERSION = 2
"""It rises with each release that adds to the wire. Nothing is ever taken away."""
