"""Where pyasc keeps the host's enumerations."""

from asc._exports import export_siblings

export_siblings(__name__)
