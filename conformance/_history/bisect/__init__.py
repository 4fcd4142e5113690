"""Finds the PyTensor release that broke or fixed a graph."""
