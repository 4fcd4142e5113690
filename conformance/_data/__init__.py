"""The typed values that every stage passes on. Imports NumPy at most, and nothing else of this package."""
