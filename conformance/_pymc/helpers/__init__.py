"""Holds what a helper builds, such as a Gaussian process, to what it promises."""
