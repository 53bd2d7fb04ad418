"""A repository's defaults, in `.codework/project.toml`, and the user's trust in them."""
