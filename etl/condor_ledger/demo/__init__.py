"""A made-up site, written as the files that real daemons would leave."""
