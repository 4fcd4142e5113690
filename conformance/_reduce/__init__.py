"""Shrinks a divergence, names the guilty rewrite, and writes a script that shows it."""
