"""The warehouse on disk: paths, locks, durable writes, Parquet, DuckDB and the manifest."""
