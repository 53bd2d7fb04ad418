"""Commands, files and processes inside a sandbox, by way of bash shells that are held open there."""
