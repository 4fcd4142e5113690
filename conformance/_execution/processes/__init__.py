"""Starting other processes, and passing data between them. Standard library only."""
