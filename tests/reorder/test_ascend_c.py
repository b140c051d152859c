"""The calls whose Ascend C is more than their arguments in order. The forms are those of the vendor's headers."""

import re

import numpy as np
import pytest

import asc


@asc.jit
def kernel(unused: asc.GlobalAddress, body: asc.ConstExpr):
    a = asc.LocalTensor(asc.half, asc.TPosition.VECCALC, 0, 512)
    b = asc.LocalTensor(asc.half, asc.TPosition.VECCALC, 1024, 512)
    tmp = asc.LocalTensor(asc.uint8, asc.TPosition.VECCALC, 2048, 4096)
    body(a, b, tmp)


def source_of(body):
    return kernel.compile(np.zeros(1), body).source.replace("AscendC::", "")


CALLS = {
    r"Exp<half, 10, false>\(a, b, tmp, 64\);": lambda a, b, tmp: asc.adv.exp(a, b, 64, 10, tmp),
    r"Log<half, false>\(a, b, 64\);": lambda a, b, tmp: asc.adv.log(a, b, 64, tmp),
    r"Ceil<half, false>\(a, b, b.GetSize\(\)\);": lambda a, b, tmp: asc.adv.ceil(a, b),
    r"PopStackBuffer<.*Axpy<half, half, false>\(a, b, .*, axpyScratch, 8\)": lambda a, b, tmp: asc.adv.axpy(a, b, 2, 8),
    r"SoftMax<half, false, true, false, \w+>\(a, a, a, b, tmp, \w+\);": (
        lambda a, b, tmp: asc.adv.softmax(a, a, a, b, asc.adv.SoftmaxTiling(), tmp, basic_block=True)
    ),
    r"AscendQuantConfig (\w+)\{32, 0, 0, 512\};\s+AscendQuant<half, false, \1>\(a, b, 2": (
        lambda a, b, tmp: asc.adv.quant(a, b, 2.0, 1.0, config=asc.adv.QuantConfig(32, 0, 0, 512))
    ),
    r"(?s)MrgSortSrcList<half> (\w+)\{a, b, a, a\};.*MrgSort4Info (\w+)\{\w+, false, 3, 1\};\s*MrgSort\(a, \1, \2\);": (
        lambda a, b, tmp: asc.mrg_sort(a, asc.MrgSortSrcList(asc.half, a, b), asc.MrgSort4Info([1, 2, 0, 0], False, 3))
    ),
    r"(?s)uint64_t (\w+)\{\};\s*GatherMask\(a, b, 2, false, \+?0, \w+, \1\);": (
        lambda a, b, tmp: asc.gather_mask(a, b, 2, False, 0, asc.GatherMaskParams())
    ),
    r"TransDataTo5HD<half>\(": lambda a, b, tmp: asc.trans_data_to_5hd(
        [a.get_phy_addr()] * 16, [b.get_phy_addr()] * 16, asc.TransDataTo5HDParams()
    ),
}


@pytest.mark.parametrize("pattern", CALLS)
def test_spelling(pattern):
    assert re.search(pattern, source_of(CALLS[pattern]))


def test_addresses_of_unknown_type_are_refused():
    with pytest.raises(Exception, match="dtype="):
        source_of(lambda a, b, tmp: asc.trans_data_to_5hd([0] * 16, [512] * 16, asc.TransDataTo5HDParams()))
