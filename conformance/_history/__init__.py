"""What changed between two states of PyTensor: `--changed` and `bisect`."""
