"""The chip: its instructions, the compiler's built-ins, and the basic calls. `records` says what a record holds."""
