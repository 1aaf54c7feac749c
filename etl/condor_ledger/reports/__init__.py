"""Reports for funders: their figures, and their five formats."""
