"""Pipes, queues and buffers."""

from typing import TYPE_CHECKING

from asc._exports import export

if TYPE_CHECKING:
    from asc.language.fwk.tpipe import *

export(
    __name__,
    tpipe="TBuf TBufPool TPipe TQue TQueBind get_tpipe_ptr",
)
