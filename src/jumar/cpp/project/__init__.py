"""Operator projects: an `OpDef` and a tiling function in `op_host/`, and a kernel in `op_kernel/`.

`folder` finds the files, `building` compiles the host's half and `host` runs it in a process of its own. For each call
that gives a tiling, by which `variants` compiles the kernel.
`operator` joins these into a function, and `loading` makes one.
"""
