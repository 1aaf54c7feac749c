"""What the commands and the DAGs call: each operation is one function."""
