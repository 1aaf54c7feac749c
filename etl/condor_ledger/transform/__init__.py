"""Derives the stored tables from the ledger, by running the models in sql/models."""
