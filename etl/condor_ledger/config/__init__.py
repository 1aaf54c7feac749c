"""The configuration file and the tables that it names."""
