"""Known divergences, one entry per root cause."""
