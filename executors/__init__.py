"""Run a program on a world by calling modules."""
