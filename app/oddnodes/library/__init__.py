"""`oddnodes.score`, and what it shares with the client and the command line."""
