"""Graphs that fire a rewrite, and the search among their variations for one that it gets wrong."""
