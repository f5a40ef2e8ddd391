"""Erasing accounts from everything that is stored."""
