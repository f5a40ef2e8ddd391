"""`oddnodes.Client`. Its answers are the service's own types, so there is one schema."""
