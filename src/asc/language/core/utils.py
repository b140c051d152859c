"""Where pyasc keeps `ceildiv` and `static_assert`."""

from asc._exports import export_siblings

export_siblings(__name__)
