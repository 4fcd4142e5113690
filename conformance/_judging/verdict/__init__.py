"""Observations in, status out. Imports NumPy, never PyTensor."""
