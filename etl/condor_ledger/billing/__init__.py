"""Statements for projects, and the file for the finance office."""
