"""The vector unit's lane-by-lane instructions. `engine` runs them, and `family` gives each its three overloads.

`mask`, `streams`, `operations` and `support` also serve the reducing, reordering, library and register instructions.
"""
