"""Whole programs. Host code is a native process, which asks Python for whatever ACL or a tiler would do.

`api` has the functions that it may call, `building` compiles and links it, and `run` answers its requests.
"""
