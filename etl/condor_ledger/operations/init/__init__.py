"""`init`: look at a site, write its configuration, and say what there would lose data."""
