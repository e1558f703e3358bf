"""Policies without programs, to compare armlet with."""
