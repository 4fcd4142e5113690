"""pytest as the engine of catalog runs."""
