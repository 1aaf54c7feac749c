"""One function for each page. It takes a Reading and a Choice, and gives a Page."""
