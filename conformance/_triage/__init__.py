"""What becomes of a row once it has a verdict: the ledger, the reducer, and the record of the run."""
