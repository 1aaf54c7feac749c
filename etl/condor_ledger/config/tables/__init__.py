"""The tables that users type, each a row model over one reader."""
