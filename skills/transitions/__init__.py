"""Learned transitions: what their policy sees, how it runs, and how proximity trains it."""
