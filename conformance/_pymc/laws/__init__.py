"""The textbook laws of PyMC's distributions, in mpmath and SciPy. Imports no PyMC."""
