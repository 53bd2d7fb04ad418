"""The notations that many commands share with C: `%` directives, backslash escapes and numbers."""
