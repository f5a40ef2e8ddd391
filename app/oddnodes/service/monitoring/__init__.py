"""Monitors and cases."""
