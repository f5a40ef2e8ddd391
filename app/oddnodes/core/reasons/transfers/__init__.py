"""The reasons for a transfer's score, recomputed from the transfers up to it."""
