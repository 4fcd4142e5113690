"""The mutation score of the catalog, beside that of PyTensor's own tests. See docs/mutants.md."""
