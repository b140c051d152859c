"""Turns the code of one thread into code for a block of warps, whose threads are the lanes of vectors.

The steps, each from IR to IR: `simplify` and `exits` leave only branches, loops and single accesses, `fission` cuts the
code at its barriers into phases, `block` makes each phase a loop over the warps, and `warp` widens its statements.
"""
