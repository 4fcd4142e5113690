"""Everything that is made from results.json alone."""
