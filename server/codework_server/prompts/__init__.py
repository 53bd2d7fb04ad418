"""Prompt files: `{{KEY}}` is filled in, and !`command` is replaced by its output."""

from .template import BUILT_IN_KEYS, as_text, check, render

__all__ = ["BUILT_IN_KEYS", "as_text", "check", "render"]
