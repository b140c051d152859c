"""Library calls: one Ascend C call each, simulated by a body of basic instructions."""
