"""The Ascend C of the cube's calls, against the constructors in the vendor's headers."""

import re

import numpy as np

import asc
from tests.cube.rig import P, gm, local


@asc.jit
def kernel(y):
    a1, a2, b2 = local(asc.float16, P.A1), local(asc.float16, P.A2), local(asc.float16, P.B2)
    c = local(asc.float32, P.CO1)
    repeat = asc.LoadDataRepeatParam(repeat_time=4, repeat_stride=8, repeat_mode=1)
    asc.set_load_data_repeat(repeat)
    asc.set_load_data_padding_value(1.5, asc.float16)
    window = asc.LoadData3DParamsV2(channel_size=16, k_extension=16, m_extension=16)
    asc.load_data(a2, a1, window, is_set_padding=False)
    sizes = asc.MmadParams(16, 32, 48, unit_flag=3)
    asc.mmad(c, a2, b2, sizes)
    out = asc.FixpipeParamsV220(32, 16, 16, 32, relu_en=True, unit_flag=3)
    asc.fixpipe(gm(y), c, out, asc.FixpipeConfig.cfg_nz)


def test_structs_are_emitted_in_the_order_of_their_constructors():
    source = kernel.compile(np.zeros(512, np.float32)).source
    for expected in (
        "AscendC::LoadDataRepeatParam repeat(8, 4, 1);",
        "AscendC::SetLoadDataPaddingValue(static_cast<half>(1.5f));",
        "window.en_transpose, window.en_small_k, ",
        "sizes.unitFlag = 3;",
        "AscendC::FixpipeParamsV220 out(32, 16, 16, 32, true, QuantMode_t::NoQuant, 0, 1, 0, 0, 3, false);",
    ):
        assert expected in source


def test_a_call_gets_its_config_as_a_template_argument():
    source = kernel.compile(np.zeros(512, np.float32)).source
    assert re.search(r"(?s)IsResetLoad3dConfig (\w+)\{true, false\};.*LoadData<half, \1>\(", source)
    assert re.search(r"(?s)FixpipeConfig (\w+)\{AscendC::CO2Layout::NZ\};.*Fixpipe<float, float, \1>\(", source)
