"""Adapters, the cache, and the processes that compile and call a graph. Nothing here judges."""
