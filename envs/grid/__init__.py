"""A grid with walls, read from a text map."""
