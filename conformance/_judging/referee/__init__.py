"""Runs a graph as written, in a worker, and measures what the judges need."""
