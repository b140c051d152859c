"""Generates the reference: `entries` finds what to list, `cpp` declares it in C++, and `pages` lays it out."""
