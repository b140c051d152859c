"""Pipes, queues and buffers."""

from asc.language.fwk.tpipe import *
