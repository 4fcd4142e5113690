"""Measurements behind docs/figures.md. They need the network, or minutes, so they are not tests."""
