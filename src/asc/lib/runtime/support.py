"""Where pyasc keeps the runtime's enumerations."""

from asc._exports import export_siblings

export_siblings(__name__)
