"""Seeded schedules of mishaps, checked against a model that knows every job."""
