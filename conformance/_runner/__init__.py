"""The one scheduler: it drains a spool of graphs on pytest-xdist workers."""
