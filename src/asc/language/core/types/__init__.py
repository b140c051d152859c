"""The parameter structs."""
