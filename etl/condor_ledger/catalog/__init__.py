"""What can be asked of a build: the views, their descriptions, and the holes."""
