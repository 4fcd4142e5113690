"""Graphs and points of a PyMC model. PyMC itself is optional."""
