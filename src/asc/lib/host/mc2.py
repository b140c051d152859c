"""Another path to `Mc2CcTilingConfig`."""

from asc._exports import export_siblings

export_siblings(__name__)
