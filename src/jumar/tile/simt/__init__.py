"""`T.SimtVF`: a warp's threads are the lanes of a vector, and a barrier ends a loop over the warps."""
