"""Where pyasc keeps `property` and the chip's constants."""

from asc._exports import export_siblings

export_siblings(__name__)
