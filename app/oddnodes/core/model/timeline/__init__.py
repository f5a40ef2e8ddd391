"""`timeline` as a family of models: fits, scorings and calls."""
