"""The commands, the Python calls, the pytest plugin, and the main loop that they share."""
