"""One file for each command: its arguments and its output. The work is in operations/."""
