"""Ranks, groups and the collective server. `docs/collectives.md` is the manual."""

from jumar.hccl import client
from jumar.hccl.launching import inject_restart
from jumar.hccl.ranks import new_group, spawn
from jumar.isa.collectives import seam

__all__ = ["inject_restart", "new_group", "spawn"]

seam.servers.append(client.serve)
