"""The discrete-event model, in native code: `intake` turns events into operations, and `pipes` gives them times."""
