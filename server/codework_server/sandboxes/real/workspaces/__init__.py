"""Sandboxes that cannot see the host's files: pods, and containers on another machine.

The branch goes in at create, commits come back as they are made, and uncommitted work comes back at close.
Meanwhile the host's worktree is empty. It only holds the branch, so that nothing else checks that out.
"""
