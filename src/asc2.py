"""A name of pyasc's experimental tile language. Importing it says that Jumar does not have it."""

import asc.experimental  # noqa: F401
