"""A month of the books in the formats of other systems."""
