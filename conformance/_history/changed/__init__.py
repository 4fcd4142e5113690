"""Which graphs and backends an edit to a PyTensor checkout can reach."""
