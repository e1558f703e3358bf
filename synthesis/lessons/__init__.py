"""Random tabletop tasks with their demos, to train on and to measure synthesis by."""
