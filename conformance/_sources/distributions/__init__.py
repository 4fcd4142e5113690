"""Turns the tables in cases/pymc into cases. Only `graphs` imports PyMC."""
