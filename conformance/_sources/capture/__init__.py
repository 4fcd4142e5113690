"""Watches a user's program from inside its own process."""
