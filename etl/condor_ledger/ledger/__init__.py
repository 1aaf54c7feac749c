"""The append-only record of what HTCondor said and of what the admin entered."""
