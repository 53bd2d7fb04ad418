"""One group of handlers for each family of methods. They hold no logic. `daemon/assembly.py` makes them."""
