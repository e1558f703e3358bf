"""A network that reads instructions and acts on them, with no interpreter (Sun et al., 2020)."""
