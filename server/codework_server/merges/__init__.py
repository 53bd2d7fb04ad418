"""What becomes of a sandbox's branch: checks, merges, updates and pushes."""
