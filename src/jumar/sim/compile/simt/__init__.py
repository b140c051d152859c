"""Turns the code of one thread into code for a block of warps, whose threads are the lanes of vectors.

The steps, each from IR to IR: `exits` leaves only branches and loops, `fission` cuts the code at its barriers into
phases, `block` makes each phase a loop over the warps, and `warp` widens its statements.
"""
