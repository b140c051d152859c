"""`T.SimtVF`, as the code of one thread."""
