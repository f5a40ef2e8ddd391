"""What each stored thing becomes when some accounts are erased from it."""
