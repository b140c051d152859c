"""Another path to the tiling classes."""

from asc._exports import export_siblings

export_siblings(__name__)
