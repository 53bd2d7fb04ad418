r"""The escapes that stand for a byte anywhere in a script: \t, \x41, \o101, \d65, \cA."""

from ....formats.escapes import Code, Escapes, drop_backslash

ESCAPES = Escapes("afnrtv", Code.LETTERED_BASE | Code.HEX | Code.CONTROL_LETTER, unknown=drop_backslash)
