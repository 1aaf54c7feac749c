"""The ledger, the tables derived from it, and the DuckDB catalog over both."""
