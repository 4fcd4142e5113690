"""Where graphs and samples come from. Nothing here knows about backends."""
