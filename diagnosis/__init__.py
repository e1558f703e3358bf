"""Finds the module at fault in a failed run, repairs it, and writes the report."""
