"""Bounds on what one input may cost. All lie far above what real sites produce."""

RECORD_BYTES = 16 * 2**20
NESTING_DEPTH = 100
# An expression's length with each name in it written out. This limit does not depend on timing.
EXPRESSION_EXPANDED_BYTES = 2**20
# These three stop what that length cannot foresee, such as a slow regular expression.
PARSING_CPU_SECONDS = 60
EXPRESSION_CPU_SECONDS = 0.5
EXPRESSION_MEMORY_BYTES = 2**30
# A compressed file is refused once it has grown past both of these.
UNPACKED_BYTES = 256 * 2**20
UNPACKED_RATIO = 500

TOO_LONG = f"the record is longer than the limit of {RECORD_BYTES // 2**20} MB"
TOO_DEEP = f"the record is nested deeper than the limit of {NESTING_DEPTH} levels"
LOST_BY_CONDOR = "condor_history skipped a damaged record here; import the history file itself"
