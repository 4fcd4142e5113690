"""One short adapter per backend."""
