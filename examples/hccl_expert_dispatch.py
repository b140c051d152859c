"""The dispatch of a mixture of experts, with one expert per rank. It needs an A3, for AlltoAllV.

Only the sender knows how many tokens go to each expert. So one kernel swaps the counts with an AlltoAll, builds its
tables from them, and sends the tokens with an AlltoAllV.
"""

import numpy as np

import asc
import jumar
from asc.language.core.struct import Struct, StructField
from asc.lib import host
from asc.runtime import config

RANKS, TOKENS, HIDDEN = 4, 50, 64
INT32, FP16 = asc.adv.HcclDataType.INT32, asc.adv.HcclDataType.FP16


class Tiling(Struct):
    init = StructField(asc.adv.Mc2InitTiling)
    counts = StructField(asc.adv.Mc2CcTiling)
    tokens = StructField(asc.adv.Mc2CcTiling)


@asc.jit
def fill_tables(tokens_per_rank, counts, displacements):
    table = asc.GlobalTensor()
    table.set_global_buffer(tokens_per_rank, RANKS)
    total = 0
    for rank in range(RANKS):
        elements = table.get_value(rank) * HIDDEN
        counts[rank], displacements[rank] = elements, total
        total += elements


@asc.jit(hccl_groups=("group",))
def dispatch(
    tokens: asc.GlobalAddress,
    leaving: asc.GlobalAddress,
    inbox: asc.GlobalAddress,
    arriving: asc.GlobalAddress,
    tiling: Tiling,
    group: asc.ConstExpr[str],
):
    hccl = asc.adv.Hccl()
    hccl.init_v2(asc.get_hccl_context(0), tiling)
    hccl.set_cc_tiling_v2(Tiling.offset_of("counts"))
    hccl.set_cc_tiling_v2(Tiling.offset_of("tokens"))
    hccl.wait(hccl.all_to_all(leaving, arriving, 1, INT32, commit=True))

    send_counts, sdispls = asc.array(asc.uint64, RANKS), asc.array(asc.uint64, RANKS)
    recv_counts, rdispls = asc.array(asc.uint64, RANKS), asc.array(asc.uint64, RANKS)
    fill_tables(leaving, send_counts, sdispls)
    fill_tables(arriving, recv_counts, rdispls)
    hccl.wait(hccl.all_to_all_v(tokens, send_counts, sdispls, FP16, inbox, recv_counts, rdispls, FP16, commit=True))
    asc.sync_all()
    hccl.finalize()


def run(tokens, experts):
    tiling = Tiling()
    blocks = host.Mc2CcTilingConfig("world", host.HcclCMDType.ALLTOALL, "AlltoAll=level0:fullmesh;level1:pairwise")
    blocks.get_tiling(tiling.init)
    blocks.get_tiling(tiling.counts)
    blocks.set_op_type(host.HcclCMDType.ALLTOALLV)
    blocks.get_tiling(tiling.tokens)

    by_expert = tokens[np.argsort(experts, kind="stable")]
    leaving, arriving = np.bincount(experts, minlength=RANKS).astype(np.int32), np.zeros(RANKS, np.int32)
    inbox = np.zeros((RANKS * TOKENS, HIDDEN), np.float16)
    dispatch[1](by_expert, leaving, inbox, arriving, tiling, "world")
    return inbox[: arriving.sum()]


def main():
    config.set_platform(config.Backend.Model, config.Platform.Ascend910_9391)
    rng = np.random.default_rng(0)
    tokens = rng.standard_normal((RANKS, TOKENS, HIDDEN)).astype(np.float16)
    experts = rng.choice(RANKS, (RANKS, TOKENS), p=[0.5, 0.3, 0.15, 0.05])
    inboxes = jumar.spawn(lambda rank: run(tokens[rank], experts[rank]), ranks=RANKS)
    for expert, inbox in enumerate(inboxes):
        np.testing.assert_array_equal(inbox, tokens[experts == expert])
    print(f"expert_dispatch: the {RANKS} experts received {[len(inbox) for inbox in inboxes]} tokens")


if __name__ == "__main__":
    main()
