"""Where pyasc keeps `LocalMemAllocator`."""

from asc._exports import export_siblings

export_siblings(__name__)
