"""Copies that keep their data's layout: the calls, the copy engines' instructions, and the atomic mode."""
