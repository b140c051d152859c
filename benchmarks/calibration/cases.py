"""For each published row, a function that launches its kernel.

Given `sample=True`, a long one does only the start of its work, which is enough to see how the time follows the
constants. What depends on the capacity of L2 always runs whole.
"""

from __future__ import annotations

import csv
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

import asc
from asc.lib import host
from benchmarks.calibration import kernels, unfitted_kernels
from jumar.chips import Chip, chip_named

SIZE = 8192
_950 = chip_named("Ascend950PR")
# The measured adds take the 8 KB of UB that the compiler reserves by default.
_CHIPS = {"a2": chip_named("Ascend910B1"), "950": replace(_950, memory_bytes={**_950.memory_bytes, "UB": 256 << 10})}


def _add(chip, sample, tile, buffers=1, cores=None, places=None, past_l2=False):
    slot = 43680 if chip.is_950 else 32768
    cores = cores or chip.vector_cores
    pitch = SIZE * SIZE // cores // 256 * 256
    x, y, z = (np.empty(SIZE * SIZE, np.float16) for _ in range(3))
    places = places or (slot, 2 * slot, 3 * slot, 3 * slot)
    length = pitch // 64 if sample and cores == 1 else pitch
    kernels.add[cores](x, y, z, pitch, length, tile, buffers, *places, past_l2)


def _read_own(chip, sample, tile, to_l1=False, width=12288, parts=1, passes=1):
    cores = chip.cube_cores if to_l1 else chip.vector_cores
    core_rows = 12288 // cores
    rows = tile[0] if sample and passes == 1 else core_rows
    x = np.empty(12288 * width, np.float16)
    kernels.read_own_rows[cores](x, core_rows, rows, width, *tile, parts, passes, to_l1)


def _read_all(chip, sample, rotation, to_l1=False):
    cores, tile_rows = (chip.cube_cores, 256) if to_l1 else (chip.vector_cores, 128)
    x = np.empty(cores * tile_rows * 512, np.float16)
    kernels.read_all_rows[cores](x, 4 if sample else cores, tile_rows, rotation, to_l1)


def _gelu(chip, sample):
    x, y = (np.empty(SIZE * SIZE, np.float32) for _ in range(2))
    kernels.gelu[chip.vector_cores](x, y, SIZE, SIZE)


def _registers(chip, sample, stages, lanes=64):
    from benchmarks.calibration import register_kernels

    register_kernels.run(SIZE, *(getattr(register_kernels, name) for name in stages.split()), lanes=lanes)


def _matmul(chip, sample, core=None, base=None, rounds=1, deep=True, unit_flag=False, result=np.float16):
    core = core or (2048 // rounds, 1024 if chip.is_950 else 1536)
    base = base or (256 if chip.is_950 else 128, 256)
    staging = (4 if chip.is_950 else 8, 4, 2) if deep else (1, 1, 1)
    cores = SIZE // core[0] // rounds * -(-SIZE // core[1])
    a, b = (np.empty((SIZE + kernels.SIDE, SIZE), np.float16) for _ in range(2))
    most_tiles = (2 if cores > 1 else 8) if sample else SIZE * SIZE
    layout = (*core, rounds, *base, *staging, int(unit_flag), most_tiles, not chip.is_950)
    kernels.matmul[cores](a, b, np.empty((SIZE, SIZE), result), SIZE, *layout)


def _to_nz(chip, sample, column_blocks):
    x, y = (np.empty(SIZE * SIZE, np.float16) for _ in range(2))
    unfitted_kernels.to_nz[chip.vector_cores](x, y, SIZE, column_blocks)


def _to_nz_by_registers(chip, sample):
    from benchmarks.calibration import register_kernels

    register_kernels.run_to_nz(SIZE)


def _library_matmul(chip, sample, core_n, base_m, a_steps):
    """The depth of B in L1 is not published for the 950, and is taken to be the 910B1's."""
    platform, tiling = host.get_ascendc_platform(), asc.adv.TCubeTiling()
    tiler = host.MultiCoreMatmulTiling(platform)
    place = host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16
    tiler.set_a_type(*place)
    tiler.set_b_type(*place, True)
    tiler.set_c_type(*place)
    tiler.set_shape(SIZE, SIZE, SIZE)
    tiler.set_dim(chip.cube_cores)
    tiler.set_single_shape(2048, core_n, SIZE)
    tiler.set_fix_split(base_m, 256, kernels.BASE_K)
    tiler.get_tiling(tiling)
    tiling.depth_a1, tiling.step_k_a, tiling.depth_b1, tiling.step_k_b = 2 * a_steps, a_steps, 8, 4
    tiling.step_m = tiling.step_n = 1
    a, b, c = (np.empty((SIZE, SIZE), np.float16) for _ in range(3))
    workspace = np.zeros(platform.get_lib_api_work_space_size(), np.uint8)
    unfitted_kernels.library_matmul[chip.cube_cores](a, b, c, workspace, tiling)


def _matmul_gelu(chip, sample):
    a, b = (np.empty((SIZE, SIZE), np.float16) for _ in range(2))
    unfitted_kernels.matmul_gelu[chip.cube_cores](a, b, np.empty((SIZE, SIZE), np.float32), SIZE, 2048, 1536, 128, 256)


_ONE_CORE = {"core": (SIZE, SIZE), "deep": False}
_LAUNCHES: dict[str, Callable[..., None]] = {
    "add_c1": partial(_add, tile=4096, cores=1),
    "add_c2": partial(_add, tile=4096),
    "add_c3": partial(_add, tile=16384),
    "add_c4_a2": partial(_add, tile=16384, buffers=2),
    "add_c4_950": partial(_add, tile=21760, buffers=2),
    "add_c5_a2": partial(_add, tile=16384, buffers=2, past_l2=True),
    "add_c5": partial(_add, tile=21760, buffers=2, past_l2=True),
    "add_c6": partial(_add, tile=16256, buffers=2, places=(32512, 131072, 65536, 32512), past_l2=True),
    "copy_ub_s1": partial(_read_own, tile=(1, 64)),
    "copy_ub_s2": partial(_read_own, tile=(64, 64)),
    "copy_ub_s3": partial(_read_own, tile=(64, 1024)),
    "copy_ub_s4": partial(_read_own, tile=(64, 1024), width=12287),
    "copy_ub_s5": partial(_read_own, tile=(64, 1024), passes=4),
    "copy_ub_s6": partial(_read_own, tile=(64, 1024), parts=4, passes=4),
    "copy_ub_s7": partial(_read_all, rotation=0),
    "copy_ub_s8": partial(_read_all, rotation=1),
    "copy_l1_s1": partial(_read_own, tile=(64, 64), to_l1=True),
    "copy_l1_s2": partial(_read_own, tile=(64, 256), to_l1=True),
    "copy_l1_s3": partial(_read_own, tile=(64, 256), to_l1=True, width=12287),
    "copy_l1_s4": partial(_read_own, tile=(64, 1024), to_l1=True, passes=4),
    "copy_l1_s5": partial(_read_own, tile=(64, 1024), to_l1=True, parts=4, passes=4),
    "copy_l1_s6": partial(_read_all, rotation=0, to_l1=True),
    "copy_l1_s7": partial(_read_all, rotation=1, to_l1=True),
    "gelu_alone": _gelu,
    "gelu_c1": partial(_registers, stages="gelu"),
    "gelu_eltwise_c0": partial(_registers, stages="gelu_and_bell", lanes=32),
    "gelu_eltwise_c1": partial(_registers, stages="gelu_and_bell"),
    "gelu_eltwise_c2": partial(_registers, stages="gelu bell"),
    "matmul_c0": partial(_matmul, base=(64, 64), **_ONE_CORE),
    "matmul_c1": partial(_matmul, **_ONE_CORE),
    "matmul_c2_a2": partial(_matmul, core=(4096, 683), deep=False),
    "matmul_c2_950": partial(_matmul, core=(4096, 512), deep=False),
    "matmul_c3": partial(_matmul, deep=False),
    "matmul_c7": partial(_matmul, rounds=2),
    "matmul_c8": partial(_matmul, rounds=2, unit_flag=True),
    "matmul_basic_s1": partial(_matmul, unit_flag=True),
    "matmul_gelu_mm_alone": partial(_matmul, unit_flag=True, result=np.float32),
    "nd2nz_s1_a2": partial(_to_nz, column_blocks=144),
    "nd2nz_s2_a2": partial(_to_nz, column_blocks=145),
    "nd2nz_s1_950": _to_nz_by_registers,
    "matmul_c5_a2": partial(_library_matmul, core_n=1536, base_m=128, a_steps=8),
    "matmul_c5_950": partial(_library_matmul, core_n=1024, base_m=256, a_steps=4),
    "matmul_gelu_s1_a2": _matmul_gelu,
}


@dataclass(frozen=True)
class Case:
    name: str
    family: str
    chip: Chip
    measured_us: float

    def launch(self, sample: bool) -> None:
        (_LAUNCHES.get(self.name) or _LAUNCHES[self.name.rpartition("_")[0]])(self.chip, sample)


def published(table: str = "published.tsv") -> list[Case]:
    lines = Path(__file__).with_name(table).read_text().splitlines()
    rows = csv.DictReader((line for line in lines if not line.startswith("#")), delimiter="\t")
    return [Case(row["id"], row["family"], _CHIPS[row["id"].rpartition("_")[2]], float(row["task_us"])) for row in rows]
