"""The audit sees what it is meant to see. Jumar's headers stand on both sides, so no toolkit is needed."""

import pytest

from tests.audit.cases import CHIPS, Case, parsed
from tests.audit.comparing import judged
from tests.audit.running import compiled

pytest.importorskip("ziglang")

CALL = "Abs(ub<half>(0), ub<half>(1), R(9, 99)); if (R(1, 1) > 1) SetAtomicNone();"
PLANTED = {
    "": set(),
    "ub<uint16_t>(2).SetValue(7, ~ub<uint16_t>(2).GetValue(7)); SetVectorMask<half>(1, -1); KEEP(3, 1);": {
        "ub2",
        "modes.vector_mask.high_off",
        "result3",
    },
    "SetFlag<HardEvent::V_MTE3>(0); WaitFlag<HardEvent::V_MTE3>(0);": {"order"},
}


def test_planted_differences_are_found():
    cases = [Case("call", CALL + extra, pipe="none") for extra in (*PLANTED, "NoSuchCall();")]
    runners = compiled(cases, CHIPS["A2"], None)
    *verdicts, broken = (judged(case, runners[cases[0]], runners[case], 2) for case in cases)
    assert [(each.runs, set(each.differences)) for each in verdicts] == [(2, found) for found in PLANTED.values()]
    assert "only toolkit (V>MTE3 call>MTE3)" in verdicts[2].differences["order"]
    assert (broken.runs, broken.records) == (0, [])
    assert "NoSuchCall" in broken.problem
    reached = {each.partition("(")[0] for each in verdicts[0].records}
    assert "abs" in reached
    assert "set_atomic_none" not in reached


def test_a_heading_makes_a_case_for_each_value():
    text = "//: one T:U=half:float,int:Kind::A\nT U;\n//: other chips=950\nx;\n"
    assert [case.code for case in parsed(text, "A2", "group")] == ["half float;", "int Kind::A;"]
