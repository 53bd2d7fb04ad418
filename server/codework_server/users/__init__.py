"""Who is calling and what they may do: users, tokens, grants, quotas and the audit log."""
