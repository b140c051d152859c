"""Where pyasc keeps the tiling classes."""

from asc._exports import export_siblings
from jumar.library.tiling.matmul_base import MatmulApiTilingBase as MatmulApiTilingBase

export_siblings(__name__)
