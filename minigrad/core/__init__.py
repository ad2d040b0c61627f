"""The graph and what it is made of. Nothing here knows any particular op."""
