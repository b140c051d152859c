"""Brings the findings, estimates and sources of a program's child processes into the one report of a command."""
