# Reproducers fail on purpose, and the benchmark's baseline is started by the benchmark.
collect_ignore = ["reports", "benchmarks"]
