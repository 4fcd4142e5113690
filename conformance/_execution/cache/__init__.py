"""Compiled code and reference values, keyed on the content of what they depend on."""
