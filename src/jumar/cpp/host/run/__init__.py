"""Answers a running program, and reports what goes wrong in it."""
