"""Reads the files under sql/ as a graph of models, and runs them on a DuckDB connection."""
