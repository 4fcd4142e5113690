"""Judges a PyMC model by its variables: PyMC's terms, transforms and draws against what they should be.

This runs where the model lives, since its distributions need not survive pickling. It runs Python code
alone. The rows of the backends then show that each computes the same graphs.
"""
