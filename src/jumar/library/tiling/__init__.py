"""Tilings: the structs that kernels read, and the planners that fill them on the host.

`structs` has the structs. `matmul`, `vector`, `mc2` and `platform` have the vendor's host classes and functions, in
snake_case. They fill any object that has a tiling's fields, such as one of `structs.host_struct`.
"""
