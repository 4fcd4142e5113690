"""Variations of any graph and of its values, for the fuzzer, `fuzz --rewrite` and `--edges`."""
