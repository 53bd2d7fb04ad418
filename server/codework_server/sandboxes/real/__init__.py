"""Sandboxes that run real programs: one driver and one sandbox, made of a runtime and a workspace.

All work inside a sandbox goes through one `Transport`, and needs only bash, coreutils, tar and git there.
"""
