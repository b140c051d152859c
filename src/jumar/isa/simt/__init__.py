"""The built-ins of the Ascend 950's threads. `jumar.sim.compile.simt` runs 32 threads as the lanes of one vector."""
