import struct

import pytest

from asc.lib import host
from tests.hccl.kernels import A3, Call, Tiling


def test_the_blocks_have_the_vendors_layout(use_chip):
    use_chip(A3)
    config, tiling = host.Mc2CcTilingConfig("experts", 7, "ReduceScatter=level0:doublering", 2, 4, 3, 1), Tiling()
    assert [config.set_debug_mode(2), config.set_queue_num(5), config.set_comm_block_num(6)] == [0] * 3
    assert [config.get_tiling(tiling.init), config.get_tiling(tiling.cc)] == [0, 0]
    assert [config.set_op_type(Call.ALLTOALLV), config.set_group_name("x"), config.set_step_size(2)] == [0] * 3
    assert config.get_tiling(tiling.other) == 0
    packed = tiling.pack()
    assert len(packed) == 64 + 2 * 512
    assert struct.unpack_from("10I2B2H", packed) == (100, 2, 64, 576, 0, 0, 0, 0, 0, 0, 2, 0, 5, 6)
    first, second = (struct.unpack_from("4B9x3B128s128s2I", packed, offset) for offset in (64, 576))
    assert first[:7] + first[9:] == (0, 0, 0, 1, 1, 3, 4, 7, 2)
    assert [text.rstrip(b"\0") for text in first[7:9]] == [b"experts", b"ReduceScatter=level0:doublering"]
    assert (second[2], second[7].rstrip(b"\0"), second[9]) == (2, b"x", 8)


@pytest.mark.parametrize(
    ("setter", "value"),
    [
        ("op_type", 0), ("op_type", 21), ("reduce_type", 4), ("group_name", "g" * 128), ("alg_config", "a\0b"),
        ("debug_mode", 5), ("skip_local_rank_copy", 2), ("skip_buffer_window_copy", 3), ("step_size", 1),
    ],
)  # fmt: skip
def test_a_setter_refuses_what_the_vendors_does(setter, value):
    config = host.Mc2CcTilingConfig("world", Call.ALLREDUCE, "")
    with pytest.warns(host.TilingWarning) as caught:
        assert getattr(config, f"set_{setter}")(value) == -1
    assert caught[0].filename == __file__


def test_get_tiling_needs_the_init_block_first_and_takes_8_others():
    config, tiling = host.Mc2CcTilingConfig("world", Call.ALLREDUCE, ""), Tiling()
    with pytest.warns(host.TilingWarning, match="first"):
        assert config.get_tiling(tiling.cc) == -1
    config.get_tiling(tiling.init)
    with pytest.warns(host.TilingWarning, match="at most 8"):
        assert [config.get_tiling(tiling.cc) for _ in range(9)] == [0] * 8 + [-1]


def test_a_bad_operation_fails_the_second_fetch():
    config, tiling = host.Mc2CcTilingConfig("world", 99, ""), Tiling()
    with pytest.warns(host.TilingWarning, match="op_type is 99"):
        assert [config.get_tiling(tiling.init), config.get_tiling(tiling.cc)] == [0, -1]


def test_wrong_types_raise():
    with pytest.raises(TypeError, match="op_type"):
        host.Mc2CcTilingConfig("world", "AllReduce", "")
    with pytest.raises(TypeError, match="not a Tiling"):
        host.Mc2CcTilingConfig("world", 2, "").get_tiling(Tiling())
