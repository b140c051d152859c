"""The catalogue holds every record under an id of its own, and signatures agree with their records."""

import gc
import importlib
import inspect
import pkgutil
import pydoc
from collections import Counter

import asc
import jumar.isa
import jumar.library
from asc.language.core.params import Params
from asc.language.core.struct import Struct
from jumar.isa.enums import cpp_enum
from jumar.isa.records import Api
from jumar.isa.signatures import Signature, operands_in
from jumar.library import catalogue


def test_no_record_is_missing():
    for package in (jumar.isa, jumar.library):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)
    made = {each for each in gc.get_objects() if issubclass(type(each), Api)}
    ours = {each for each in made if each.body.__module__.startswith(("jumar.isa.", "jumar.library."))}
    assert [each.id for each in ours - set(catalogue.records())] == []


def test_an_id_names_one_record():
    counts = Counter(each.id for each in catalogue.records())
    assert [id for id, count in counts.items() if count > 1] == []
    assert catalogue.record("data_copy(dst:LocalTensor,src:GlobalTensor,count:uint32)").signature.name == "DataCopy"


def test_signatures_name_only_operands_of_their_record():
    for record in catalogue.records():
        if isinstance(signature := record.signature, Signature):
            named = operands_in((*signature.template, *signature.parameters_among(record.operands)))
            assert {*named, *signature.by_reference, signature.receiver} - {""} <= set(record.operands), record.id


def test_enums_have_their_cpp_names():
    assert cpp_enum(asc.PipeID)[:2] == ("pipe_t", False)
    assert cpp_enum(asc.RoundMode)[:2] == ("AscendC::RoundMode", True)


def test_a_struct_shows_its_fields():
    shown = str(inspect.signature(asc.DataCopyExtParams))
    assert shown == "(block_count=1, block_len=0, src_stride=0, dst_stride=0, rsv=0)"


def test_every_struct_shows_its_fields():
    classes = [getattr(package, name) for package in (asc, asc.adv) for name in package.__all__]
    structs = [each for each in classes if isinstance(each, type) and issubclass(each, Params | Struct)]
    assert len(structs) > 35
    assert [each for each in structs if "**" in str(inspect.signature(each))] == []
    assert list(inspect.signature(asc.DataCopyPadExtParams).parameters) == [
        *("dtype", "is_pad", "left_padding", "right_padding", "padding_value")
    ]
    assert "MmadParams(m=0, n=0, k=0, " in pydoc.plaintext.document(asc.MmadParams)
    assert "single_core_m" in inspect.signature(asc.adv.TCubeTiling).parameters


def test_help_lists_the_overloads():
    shown = pydoc.plaintext.document(asc.add)
    start = "add(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, "
    assert f"{start}count: int, is_set_mask: bool = True)" in shown
    assert f"{start}mask: list[int], repeat_times: int, repeat_params: BinaryRepeatParams, " in shown
    assert "`dst = src0 + src1`" in shown
    assert "Nd2NzParams)" in inspect.getdoc(asc.data_copy)
    assert "deque(self, dtype: DataType)" in inspect.getdoc(asc.TQue.deque)
