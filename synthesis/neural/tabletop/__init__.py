"""The network on the tabletop, where it proposes one statement at a time."""
