"""Virtual sandboxes in processes that can be killed without loss.

The modules here run in the daemon. `inside` runs in a worker, and `journal` is how a worker keeps what
it has answered. `messages` and `link` join the two sides.
"""
