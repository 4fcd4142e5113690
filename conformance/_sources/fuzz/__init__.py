"""Generated graphs: the cases of the catalog, composed."""
