"""Another path to the platform queries."""

from asc._exports import export_siblings

export_siblings(__name__)
