"""Synchronisation: between the pipes of a core, between cores, and through global memory."""
