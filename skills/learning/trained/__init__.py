"""Weights from `armlet train meta`. Each file holds its own command and seed."""
