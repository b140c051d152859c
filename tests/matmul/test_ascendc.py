"""Each method is one Ascend C call, with its arguments in the order of the vendor's headers."""

import numpy as np

import asc
from tests.matmul import test_batches, test_iteration, test_products
from tests.matmul.rig import WORKSPACE, hand_tiling

HALF, FLOAT, TILING = np.zeros(16, np.float16), np.zeros(16, np.float32), hand_tiling(16, 16, 16)


def test_a_mixed_kernel():
    source = test_iteration.chained.compile(HALF, HALF, HALF, FLOAT, WORKSPACE, TILING, TILING).source
    assert '#include "lib/matmul_intf.h"' in source
    assert "ASCENDC_CUBE_ONLY" not in source
    assert source.count("constexpr MatmulConfig") == 1
    assert "MatmulType<AscendC::TPosition::GM, CubeFormat::ND, half, false, LayoutMode::NONE>" in source
    assert "REGIST_MATMUL_OBJ(&pipe, workspace, first, &first_tiling, second, &second_tiling);" in source
    assert ", 0, false, true, false);\n" in source.split("first.IterateAll<false>(")[1]
    assert "first.WaitIterateAll();" in source
    assert "Mmad" not in source


def test_a_cube_only_kernel_with_a_constant_tiling():
    source = test_products.column_sums.compile(HALF, FLOAT, WORKSPACE).source
    assert source.index("#define ASCENDC_CUBE_ONLY") < source.index("lib/matmul_intf.h")
    assert "{false, false, true, 16, 32, 32, false, false, false, false, 0, 1, 48, 100, " in source
    assert "= AscendC::GetMatmulApiTiling<" in source
    assert "REGIST_MATMUL_OBJ(&pipe, workspace, matmul, (TCubeTiling*)nullptr);" in source
    assert "matmul.SetTensorA(static_cast<half>(0.5f));" in source


def test_batch_calls():
    source = test_batches.batches_through_ub.compile(HALF, HALF, FLOAT, FLOAT, WORKSPACE, TILING).source
    assert "matmul.IterateBatch<true>(batch, 3, 3, true, 0, 0, 0, false, 0);" in source
    assert "matmul.IterateNBatch<false, false>(4, 3, 3, false, 0, 0, 0, false, 0);" in source
    assert "matmul.GetBatchTensorC<false>(batch, 3, 3, false);" in source


def test_each_ready_made_config_selects_its_own_schedule():
    configs = {
        "do_norm": asc.adv.get_normal_config(),
        "do_multi_data_load": asc.adv.get_mdl_config(),
        "do_special_mdl": asc.adv.get_special_mdl_config(),
        "do_basic_block": asc.adv.get_basic_config(64, 64, 64),
        "do_special_basic_block": asc.adv.get_special_basic_config(64, 64, 64, 128, 128, 128, 1, 1),
        "do_ib_share_norm": asc.adv.get_mm_config(asc.MatmulConfigMode.CONFIG_IBSHARE),
    }
    for own, config in configs.items():
        assert [switch for switch in configs if getattr(config, switch)] == [own]


def test_the_tiling_has_the_vendors_fifty_words():
    assert len(asc.adv.TCubeTiling().pack()) == 200
    assert asc.adv.TCubeTiling.offset_of("step_k_a") == 26 * 4
