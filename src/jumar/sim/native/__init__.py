"""Routines written in the IR that every kernel shares."""
