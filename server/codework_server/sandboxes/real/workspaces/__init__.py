"""How a real sandbox's files get to where its programs run, and how its work gets back to the host."""
