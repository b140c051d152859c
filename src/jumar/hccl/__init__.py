"""Ranks, groups and the collective server. `docs/collectives.md` is the manual."""

from jumar.hccl.launching import inject_restart
from jumar.hccl.ranks import new_group, spawn
from jumar.hccl.service import client
from jumar.library.collectives import seam

__all__ = ["inject_restart", "new_group", "spawn"]

seam.servers.append(client.serve)
