"""The calls for a test or a notebook."""
