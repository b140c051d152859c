"""The instructions, one file per family. `records` says what a record holds."""
