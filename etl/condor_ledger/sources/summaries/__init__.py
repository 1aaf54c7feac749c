"""Monthly totals that another system made: the EGI portal's files, and APEL's summaries."""
