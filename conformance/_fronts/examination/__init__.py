"""The main loop: each graph gets its verdicts, meets the ledger and the reducer, and is recorded."""
