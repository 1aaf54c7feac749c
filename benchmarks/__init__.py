"""Whole commands, timed beside their peers. Run with `make benchmark`."""
