"""The vector unit's lane-by-lane instructions. `engine` runs them, and `family` gives each its three overloads."""
