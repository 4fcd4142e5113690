"""Where graphs come from: the catalog, a watched program and the fuzzer."""
