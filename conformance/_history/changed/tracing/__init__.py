"""Records which lines of PyTensor a graph executes, without running a native compiler."""
