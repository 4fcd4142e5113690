"""Judges what PyMC hands back to the program: a trace, and predictive draws."""
