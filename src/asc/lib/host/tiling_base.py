"""Another path to what the tiling classes share."""

from asc._exports import export_siblings
from jumar.library.tiling.matmul_base import MatmulApiTilingBase as MatmulApiTilingBase

export_siblings(__name__)
