"""The vocabulary in which a chip is described."""

from __future__ import annotations

from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, IntEnum

MAX_BLOCKS = 65535
"""Of one launch."""
BLOCK_BYTES = 32
"""The data block, in which every chip aligns, copies and strides its local memories. It is no block of a launch."""
REPEAT_BYTES = 256
"""The vector unit's width: one repeat of an instruction, or one of the 950's registers."""
STACK_BYTES = 32 << 10
"""A core's stack. The vendor's compiler refuses a kernel whose frame is larger."""
MESSAGE_BYTES = 256
"""The end of L1, where a mixed kernel keeps its messages."""
LIBRARY_WORKSPACE_BYTES = 16 << 20
"""The start of the system workspace, which the vendor's library keeps for itself."""
CORES_PER_BLOCK = 3
"""At most: the cube core, and then two vector cores."""
RESERVED_UB = {"--cce-disable-asc-reserved-ubuf": 2 << 10, "--cce-disable-vf-stack-reserved-ubuf": 6 << 10}
"""The top of the 950's UB, for the vendor's library and for spilled registers, by the option that frees each part."""


class Arch(Enum):
    """A family of chips that run the same instructions. Its value is the name that messages give it."""

    A2 = "Atlas A2", "A2", 0x220
    A3 = "Atlas A3", "A3", 0x220
    A950 = "Ascend 950", "950", 0x310
    INFERENCE = "Atlas inference", "310P", 0x200
    EDGE = "Atlas 200I/500 A2", "310B"
    TRAINING = "Atlas training", "910A"

    short_name: str
    version: int
    """What GetArchVersion gives. Only the families whose kernels Jumar runs have one."""

    def __new__(cls, title: str, short_name: str, version: int = 0) -> Arch:
        member = object.__new__(cls)
        member._value_, member.short_name, member.version = title, short_name, version
        return member


class CoreKind(IntEnum):
    AIC = 0
    AIV = 1


class Pipe(IntEnum):
    """A core's instruction queues, which run concurrently."""

    S = 0
    V = 1
    M = 2
    MTE1 = 3
    MTE2 = 4
    MTE3 = 5
    FIX = 6


class KernelType(Enum):
    """Which cores one block of a launch starts."""

    AIV_ONLY = 0
    AIC_ONLY = 1
    MIX_AIV_HARD_SYNC = 2
    MIX_AIC_HARD_SYNC = 3
    MIX_AIV_1_0 = 4
    MIX_AIC_1_0 = 5
    MIX_AIC_1_1 = 6
    MIX_AIC_1_2 = 7

    @property
    def cube_cores(self) -> int:
        return 0 if "AIV" in self.name else 1

    @property
    def vector_cores(self) -> int:
        if self is KernelType.MIX_AIC_1_2:
            return 2
        return 1 if "AIV" in self.name or self is KernelType.MIX_AIC_1_1 else 0

    @property
    def has_sync_hardware(self) -> bool:
        return self.name.startswith("MIX")


@dataclass(frozen=True)
class Chip:
    name: str
    part: str
    """What a card calls itself. The name may be a shorter one, for a whole series."""
    arch: Arch
    cube_cores: int
    """Where cores are unified, these are the AI Cores, and each has a vector unit too."""
    vector_cores: int
    clock_hz: float
    counter_hz: float
    """The rate of the counter behind GetSystemCycle."""
    gm_bytes: int
    gm_bytes_per_s: float
    l2_bytes_per_s: float
    l2_bytes: int
    memory_bytes: Mapping[str, int] = field(hash=False)
    """The usable size of each local memory, by its name in the IR."""
    library_ub_bytes: int = 0
    """How much of that UB a kernel reaches only through the vendor's library. It has no buffer there."""

    def with_reserved_ub(self, options: Container[str], for_library: bool = False) -> Chip:
        """As a kernel sees it that was compiled with these options, and perhaps with the vendor's library."""
        freed = sum(nbytes for option, nbytes in RESERVED_UB.items() if option in options)
        reached = sum(RESERVED_UB.values()) if for_library else freed
        if not (self.is_950 and reached):
            return self
        sizes = {**self.memory_bytes, "UB": self.memory_bytes["UB"] + reached}
        return replace(self, memory_bytes=sizes, library_ub_bytes=reached - freed)

    def room_for_buffers(self, memory: str) -> int:
        return self.memory_bytes[memory] - self.library_ub_bytes * (memory == "UB")

    @property
    def is_950(self) -> bool:
        return self.arch is Arch.A950

    @property
    def has_unified_cores(self) -> bool:
        """Whether one core has both the cube and the vector unit."""
        return self.arch in (Arch.INFERENCE, Arch.EDGE, Arch.TRAINING)

    @property
    def vector_units(self) -> int:
        """How many cores a vector kernel can use. No kernel is launched on the 310P's extra vector cores."""
        return self.cube_cores if self.has_unified_cores else self.vector_cores

    def resident_blocks(self, kernel_type: KernelType) -> int:
        """How many blocks run at once; the others wait for a core to finish."""
        return self.cube_cores if kernel_type.cube_cores else self.vector_units
