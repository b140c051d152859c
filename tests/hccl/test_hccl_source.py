import re

import numpy as np
import pytest

import asc
from tests.hccl.kernels import Op, Tiling, Type


@asc.jit(hccl_groups=("first", "second"))
def everything(x: asc.GlobalAddress, tiling: Tiling, kind: int, first: asc.ConstExpr[str], second: asc.ConstExpr[str]):
    hccl = asc.adv.Hccl(asc.adv.HcclServerType.CCU, asc.adv.HcclServerConfig(asc.adv.CoreType.ON_AIV, 3))
    hccl.init_v2(asc.get_hccl_context(1), tiling)
    hccl.set_cc_tiling_v2(Tiling.offset_of("other"))
    counts, blocks = asc.array(asc.uint64, 4), asc.array(asc.uint16, 2)
    handle = hccl.all_reduce(x, x, 10, Type.BFP16, Op.MAX, 2, commit=True)
    hccl.all_gather(x, x, 11, kind, 40)
    hccl.reduce_scatter(x, x, 12, Type.FP32, Op.SUM, stride_count=300, repeat=3)
    hccl.all_to_all(x, x, 13, Type.INT8)
    hccl.all_to_all_v(x, counts, [0, 1, 2, kind], Type.FP16, x, counts, counts, Type.FP16)
    hccl.all_to_all_v_write(x, x, x, 14, 15)
    hccl.batch_write(hccl.get_windows_in_addr(hccl.get_rank_id()), 16, hccl.get_queue_num())
    hccl.commit(handle)
    hccl.wait(handle)
    hccl.query(handle)
    hccl.iterate(handle, blocks, sync=False)
    hccl.inter_hccl_group_sync(0, handle)
    hccl.queue_barrier(1)
    hccl.get_windows_out_addr(hccl.get_rank_dim())
    hccl.finalize()
    asc.adv.set_restart(asc.adv.get_restart(2))
    asc.adv.reset_restart_flag(x)


@pytest.fixture(scope="module")
def source():
    text = everything.compile(np.zeros(4, np.float32), Tiling(), 0, "world", "pair").source
    text = re.sub(r"reinterpret_cast<__gm__ uint8_t\*>\((\w+)\)", r"(GM_ADDR)\1", text)
    return re.sub(r"AscendC::(Hccl(DataType|ReduceOp)::)?", "", text)


@pytest.mark.parametrize(
    "line",
    [
        '#include "lib/hccl/hccl.h"',
        "GetHcclContext<1>()",
        ", &tiling);",
        "hccl.SetCcTilingV2(576);",
        "hccl.AllReduce<true>((GM_ADDR)x, (GM_ADDR)x, 10, HCCL_DATA_TYPE_BFP16, HCCL_REDUCE_MAX, 2);",
        "hccl.AllGather<false>((GM_ADDR)x, (GM_ADDR)x, 11, static_cast<HcclDataType>(kind), 40, 1);",
        "hccl.ReduceScatter<false>((GM_ADDR)x, (GM_ADDR)x, 12, HCCL_DATA_TYPE_FP32, HCCL_REDUCE_SUM, 300, 3);",
        "hccl.AlltoAll<false>((GM_ADDR)x, (GM_ADDR)x, 13, HCCL_DATA_TYPE_INT8, 0, 1);",
        "(GM_ADDR)x, counts, counts, HCCL_DATA_TYPE_FP16, 1);",
        "hccl.AlltoAllvWrite<false>((GM_ADDR)x, (GM_ADDR)x, (GM_ADDR)x, 14, 15);",
        "hccl.Commit(handle);",
        "hccl.Wait(handle);",
        "hccl.Query(handle);",
        "hccl.Iterate<false>(handle, blocks, 2);",
        "hccl.InterHcclGroupSync(0, handle);",
        "hccl.QueueBarrier<ScopeType::ALL>(1);",
        "hccl.Finalize<true>();",
        "GetRestart(2)",
        "ResetRestartFlag((GM_ADDR)x);",
    ],
)
def test_the_vendors_spelling(line, source):
    assert line in source


def test_the_client_gets_its_config_and_the_contexts_are_the_first_parameters(source):
    config = re.search(r"constexpr HcclServerConfig (\w+) = \{CoreType::ON_AIV, 3\};", source)[1]
    assert f"Hccl<HcclServerType::HCCL_SERVER_TYPE_CCU, {config}> hccl;" in source
    contexts = re.search(r"void everything\(\s*__gm__ uint8_t\* (\w+),\s*__gm__ uint8_t\* (\w+),", source).groups()
    assert re.findall(r"SetHcclContext<(\d)>\((\w+)\);", source) == list(zip("01", contexts, strict=True))
