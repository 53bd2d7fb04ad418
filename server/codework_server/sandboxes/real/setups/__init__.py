"""Install once: the cache of what a sandbox's set-up hooks leave behind."""
