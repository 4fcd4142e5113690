"""Reads PyTensor itself: its Ops, its settings, and what differs between its releases."""
