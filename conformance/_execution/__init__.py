"""The only code that compiles or calls a graph. It returns plain data and judges nothing."""
