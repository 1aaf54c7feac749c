"""The dashboard: a read-only site on the warehouse."""
