"""Where the programs of a real sandbox run."""
