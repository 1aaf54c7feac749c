"""Works out what is wrong, as findings, and shows them as a status, a mail and metrics."""
