"""Copies, and kernels that use several pipes or both kinds of core."""

import runpy
from pathlib import Path

import pytest
import tilelang
import tilelang.ascend.language as T
import torch

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize("name", ["tile_softmax", "tile_linear_relu"])
def test_example(name, capsys):
    runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
    assert "matches PyTorch" in capsys.readouterr().out


def test_short_rows_are_padded_with_the_value():
    @T.prim_func
    def pad(x: T.Tensor((4, 5), "float32"), out: T.Tensor((4, 8), "float32")):
        with T.Kernel(1):
            rows = T.alloc_shared((4, 8), "float32")
            T.copy(x, rows[:, :5], pad_value=-2.5)
            T.copy(rows, out)

    x = torch.arange(20.0).reshape(4, 5)
    expected = torch.nn.functional.pad(x, (0, 3), value=-2.5)
    assert torch.equal(tilelang.compile(pad, out_idx=-1)(x.npu()).cpu(), expected)


def test_atomic_copies_add_up_the_cores():
    @T.prim_func
    def column_sums(x: T.Tensor((100, 24), "int32"), out: T.Tensor((24,), "int32")):
        with T.Kernel(100) as row:
            line = T.alloc_shared((24,), "int32")
            T.copy(x[row, :], line)
            T.set_atomic("add", "int32")
            T.copy(line, out)
            T.set_atomic_none()

    x = torch.randint(-99, 99, (100, 24), dtype=torch.int32)
    out = torch.ones(24, dtype=torch.int32).npu()
    tilelang.compile(column_sums)(x.npu(), out)
    assert out.tolist() == (x.sum(0) + 1).tolist()


def test_cores_meet_and_pipes_take_turns_at_a_mutex():
    @T.prim_func
    def pass_on(x: T.Tensor((8, 8), "int32"), relay: T.Tensor((8, 8), "int32"), out: T.Tensor((8, 8), "int32")):
        with T.Kernel(8) as core:
            line = T.alloc_shared((8,), "int32")
            T.ascend_get_buf("PIPE_MTE2", 0)
            T.copy(x[core, :], line)
            T.ascend_rls_buf("PIPE_MTE2", 0)
            T.ascend_get_buf("PIPE_MTE3", 0)
            T.copy(line, relay[core, :])
            T.ascend_rls_buf("PIPE_MTE3", 0)
            T.ascend_cross_core_set_flag(0, "PIPE_MTE3", 3)
            T.ascend_cross_core_wait_flag(0, "PIPE_MTE2", 3)
            T.ascend_get_buf("PIPE_MTE2", 0)
            T.copy(relay[(core + 1) % 8, :], line)
            T.ascend_rls_buf("PIPE_MTE2", 0)
            T.ascend_get_buf("PIPE_MTE3", 0)
            T.copy(line, out[core, :])
            T.ascend_rls_buf("PIPE_MTE3", 0)

    x = torch.arange(64, dtype=torch.int32).reshape(8, 8)
    _, out = tilelang.compile(pass_on, out_idx=[1, 2], pass_configs={"tl.enable_auto_schedule": False})(x.npu())
    assert torch.equal(out.cpu(), x.roll(-1, 0))


def test_vector_cores_hand_scalars_to_their_cube_core():
    @T.prim_func
    def collect(out: T.Tensor((3,), "uint32")):
        with T.Kernel(3) as block:
            notes = T.alloc_ss((2,), "uint32")
            with T.Vector() as half:
                notes[half] = T.Cast("uint32", (block + 1) * (half * 9 + 1))
                T.ascend_cross_core_set_flag(4, "PIPE_S", 2)
            with T.Cube():
                T.ascend_cross_core_wait_flag(4, "PIPE_S", 2)
                T.ascend_cross_core_wait_flag(4, "PIPE_S", 18)
                out[block] = notes[0] + notes[1]

    kernel = tilelang.compile(collect, out_idx=0, pass_configs={"tl.enable_auto_schedule": False})
    assert kernel().tolist() == [11, 22, 33]
