"""Blocks, bins and pads in front of an arm: in MuJoCo, and as a symbolic twin."""
