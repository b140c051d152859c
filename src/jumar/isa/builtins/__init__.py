"""The compiler's built-ins that run on the scalar unit. They take raw pointers, where Ascend C's calls take tensors.

Each has the vendor's name and parameters. Where a built-in takes a packed word that would hide a number that is out
of range, the record is the call of the vendor's C API that packs it, which starts with `asc_`.
"""
