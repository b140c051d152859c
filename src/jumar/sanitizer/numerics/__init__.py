"""`check --numerics`: the line that made a NaN, an infinity or a saturated value, and float atomics in no order."""
