"""The host planners serve any front end, through plain C structs."""

import ctypes

import pytest

import asc
from asc.lib import host
from jumar.library.collectives.vocabulary import CC_TILING, INIT_TILING
from jumar.library.tiling import structs
from jumar.library.tiling.matmul import MatmulApiTiling
from jumar.library.tiling.mc2 import Mc2CcTilingConfig


@pytest.mark.parametrize(
    ("layout", "size"),
    [
        (structs.CUBE_TILING, 200),
        (structs.SOFTMAX_TILING, 64),
        (structs.RMS_NORM_TILING, 48),
        (structs.MC2_INIT_TILING, INIT_TILING.size),
        (structs.MC2_CC_TILING, CC_TILING.size),
    ],
)
def test_a_host_struct_has_the_vendors_size(layout, size):
    assert ctypes.sizeof(structs.host_struct(layout)) == layout.size == size


def test_the_matmul_tiler_fills_a_c_struct_in_place():
    memory, ours = (ctypes.c_int32 * 50)(), asc.adv.TCubeTiling()
    for tiling in (structs.host_struct(structs.CUBE_TILING).from_address(ctypes.addressof(memory)), ours):
        tiler = MatmulApiTiling()
        tiler.set_shape(64, 96, 128)
        assert tiler.get_tiling(tiling) == 0
    assert memory[:5] == [1, 64, 96, 128, 128]
    assert bytes(memory) == ours.pack()


def test_the_mc2_config_fills_c_structs_in_place():
    memory = bytearray(b"\xff" * (64 + 512))
    init, block = (
        structs.host_struct(INIT_TILING).from_buffer(memory),
        structs.host_struct(CC_TILING).from_buffer(memory, 64),
    )
    config = Mc2CcTilingConfig("group", host.HcclCMDType.ALLREDUCE, "ring")
    assert (config.get_tiling(init), config.get_tiling(block)) == (0, 0)
    assert (init.count, init.offsets[:2], block.op_type) == (1, [64, 0], 2)
    assert bytes(block.group_name) == b"group".ljust(128, b"\0")
