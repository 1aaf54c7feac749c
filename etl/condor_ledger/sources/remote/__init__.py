"""Reading from daemons over the network."""
