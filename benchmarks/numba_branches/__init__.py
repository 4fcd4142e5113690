"""Finds the branches of Numba's dispatch that the catalog does not take, and a small graph for each."""
