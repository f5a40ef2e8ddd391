"""The tests of change that make up `surprise`."""
