"""What a core tells the server before its first task: its config, and the blocks of its tiling."""

from __future__ import annotations

from jumar.chips import Arch, CoreKind
from jumar.hccl.groups import Group
from jumar.hccl.service.tasks import Tiling
from jumar.ir import StructType
from jumar.library.collectives.vocabulary import (
    CC_TILING,
    CC_TILING_VERSION,
    INIT_TILING,
    INIT_TILING_VERSION,
    CoreType,
    HcclServerType,
)
from jumar.sim.run.services import Context, host_bytes

_ONLY_COMPUTE = 1
_MAX_QUEUES = 48
_FILL_IT = "fill it on the host with Mc2CcTilingConfig.get_tiling"


def _bytes_of(layout: StructType, block: bytes, name: str) -> bytes:
    start = layout.offset_of(name)
    return block[start : start + layout.member(name).type.size]


def _number(layout: StructType, block: bytes, name: str) -> int:
    return int.from_bytes(_bytes_of(layout, block, name), "little")


class Setup:
    def __init__(self, core: Context, server: int, core_type: int, block_id: int, tiling: int, nbytes: int) -> None:
        self.core, self.core_type, self.is_ccu = core, CoreType(core_type), server == HcclServerType.CCU
        self.tilings: dict[int, Tiling] = {}
        self._tiling = host_bytes(tiling, nbytes).tobytes()
        if _number(INIT_TILING, self._tiling, "version") != INIT_TILING_VERSION:
            raise core.error("collective", "init_v2 got an Mc2InitTiling that was never filled", _FILL_IT)
        self.is_muted = _number(INIT_TILING, self._tiling, "debug_mode") == _ONLY_COMPUTE
        self.queues = _number(INIT_TILING, self._tiling, "queue_num")
        self._check_queues(_number(INIT_TILING, self._tiling, "comm_block_num"))
        self.sender = self._sender(block_id)
        self.is_sender = self.sender == core.name

    def _check_queues(self, cores: int) -> None:
        chip = self.core.launch.chip
        if self.queues and chip.arch is not Arch.A3:
            raise self.core.error("invalid-argument", f"the tiling has queues, which {chip.name} lacks; A3 has them")
        if self.queues * max(cores, 1) > _MAX_QUEUES:
            message = f"the tiling has {self.queues} queues on each of {cores} cores, and {_MAX_QUEUES} fit in all"
            raise self.core.error("capacity", message)

    def _sender(self, block_id: int) -> str:
        """The name of the core that talks to the server."""
        launch = self.core.launch
        kind = {CoreType.ON_AIV: CoreKind.AIV, CoreType.ON_AIC: CoreKind.AIC}.get(self.core_type, self.core.kind)
        kernel_type, name = launch.kernel.kernel_type, f"{kind.name.lower()}{block_id}"
        cores = launch.blocks * (kernel_type.vector_cores if kind is CoreKind.AIV else kernel_type.cube_cores)
        # A cube core may run init_v2 for an object that only the more numerous vector cores go on to use.
        may_be_idle = self.core_type is CoreType.DEFAULT and kind is CoreKind.AIC and kernel_type.vector_cores
        if block_id >= cores and not may_be_idle:
            message = f"HcclServerConfig names core {name}, but this launch has {cores} of that kind"
            raise self.core.error("collective", message)
        return name

    def add_tiling(self, core: Context, offset: int, group: Group) -> None:
        block = self._tiling[offset : offset + CC_TILING.size] if offset >= INIT_TILING.size else b""
        if len(block) < CC_TILING.size or _number(CC_TILING, block, "version") != CC_TILING_VERSION:
            message = f"set_cc_tiling_v2 finds no filled Mc2CcTiling at byte {offset} of the tiling"
            raise core.error("collective", message, f"pass Tiling.offset_of(field), and {_FILL_IT}")
        name = _bytes_of(CC_TILING, block, "group_name").partition(b"\0")[0].decode(errors="replace")
        if name != group.name:
            raise core.error("collective", f"this Mc2CcTiling is for group {name!r}, but the context is of {group}")
        numbers = (_number(CC_TILING, block, field) for field in Tiling._fields)
        self.tilings[_number(CC_TILING, block, "op_type")] = Tiling(*numbers)
