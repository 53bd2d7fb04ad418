"""What `codework init` finds in a repository, and the files that it writes."""
