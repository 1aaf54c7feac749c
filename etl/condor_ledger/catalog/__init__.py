"""What can be asked of a build: the views, their descriptions, the checks and the holes."""
