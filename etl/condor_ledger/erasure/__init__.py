"""Takes people out of the ledger, and leaves every figure as it was."""
