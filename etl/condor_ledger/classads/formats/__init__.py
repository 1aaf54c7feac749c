"""The forms in which ads are written down: history files, -long, JSON and XML."""
