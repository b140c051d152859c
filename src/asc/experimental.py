"""Where pyasc keeps `asctile`. Importing it says that Jumar does not have it."""

raise ImportError(
    "Jumar does not support pyasc's experimental tile language (asc.experimental, asctile, asc2); "
    "write the kernel with the asc calls, or in TileLang"
)
