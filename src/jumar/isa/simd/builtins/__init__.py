"""The register instructions as the compiler's built-ins, by name.

C++ passes the register that an instruction writes as `dst`, by reference. Here `dst` is what that register held before,
which also gives its type, and the call's result is what it holds afterwards. Two results are the fields of a struct.
An alignment register, `align`, is passed in the same way.
"""

from jumar.isa.simd.builtins import compute, memory, printing, rearrange, unaligned

INSTRUCTIONS = {
    **compute.INSTRUCTIONS,
    **memory.INSTRUCTIONS,
    **rearrange.INSTRUCTIONS,
    **unaligned.INSTRUCTIONS,
    **printing.INSTRUCTIONS,
}
