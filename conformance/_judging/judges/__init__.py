"""One file per judge. Each confirms, convicts or abstains on every element of a result."""
