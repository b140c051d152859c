"""Data movement, vector, cube, scalar and synchronisation calls."""
