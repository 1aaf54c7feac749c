"""What each project used and owes, and the sums for the finance office."""
