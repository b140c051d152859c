"""Works out the edit that mends a kernel's synchronisation, and says it in the kernel's own language.

A fault or a race tells which flags, queues or accesses are involved. The edit comes from the kernel's `Outline`.
"""
