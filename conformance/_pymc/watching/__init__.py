"""PyMC's part in the watching of a program. Nothing here imports PyMC before the program does."""
