"""One module for each command: its flags, its work and its output. Its docstring is its help."""
