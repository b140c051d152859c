"""Where pyasc keeps the calls on devices and streams."""

from asc._exports import export_siblings

export_siblings(__name__)
