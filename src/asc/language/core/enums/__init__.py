"""The enumerations."""
