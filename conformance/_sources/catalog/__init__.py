"""The case format, and the graphs and samples that a case stands for."""
