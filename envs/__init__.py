"""Worlds, each with its vocabulary and its Gymnasium envs."""
