"""Writes seeded random kernels as source. Calls follow the records, so a new instruction is fuzzed by itself."""

import enum
import random
import re
from functools import cache

import asc
from jumar import ir
from jumar.chips import chip_named
from jumar.isa import operands
from jumar.isa.tensor.types import GlobalTensorType, LocalTensorType, positions_in
from jumar.library import catalogue

CHIPS = ["Ascend910B1"] * 4 + ["Ascend950PR"] * 3 + ["Ascend310P"]
DTYPES = ["float16", "float32", "int32", "int16", "int8", "uint8", "uint16", "uint32", "bfloat16", "int64", "uint64"]
KNOBS = 24
"""Run-time numbers per launch, so that one compilation meets many values."""
TAME = [0, 0, 1, 1, 1, 1, 1, 2, 2, 3, 4, 8, 8, 16, 16, 32, 64]
BOLD = [7, 31, 33, 63, 127, 128, 129, 255, 256, 1000, 4095, 4096, 32767, 49152, 65535]
WILD = [
    -1,
    -8,
    -32,
    -4096,
    65536,
    1 << 20,
    1 << 24,
    (1 << 31) - 1,
    -(1 << 31),
    1 << 39,
    1 << 40,
    (1 << 63) - 1,
    -(1 << 63),
]
QUEUE_STEPS = [
    "held = queue.alloc_tensor(asc.float32)",
    "queue.enque(held)",
    "held = queue.deque(asc.float32)",
    "queue.free_tensor(held)",
    "queue.free_all_event()",
    "pipe.reset()",
    "pipe.init_buffer(queue, {}, {})",
    "held.set_value({}, 1.5)",
    "asc.duplicate(held[{}:], 2.5, {})",
    "out.set_value({}, out.get_value({}) // {})",
    "table[{}] = {}",
    "out.set_value(0, table[{}] << {})",
]


def number(rng, boldness):
    roll = rng.random()
    return rng.choice(WILD if roll < boldness / 3 else BOLD if roll < boldness else TAME)


@cache
def callable_records():
    def home(record):
        # The library's and the basic families share some names, such as `exp`.
        is_library = record.body.__module__.startswith("jumar.library.vector")
        return "asc.adv" if is_library else "asc"

    found = [(f"{home(record)}.{record.name}", record) for record in catalogue.records()]
    named = [(path, r) for path, r in found if hasattr(asc.adv if path.startswith("asc.adv") else asc, r.name)]
    return sorted((pair for pair in named if pair[1].name != "inline"), key=lambda pair: (pair[0], *pair[1].operands))


class Unknown(Exception):
    """An operand that only a hand-written statement can make."""


class Writer:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.chip = self.rng.choice(CHIPS)
        self.dtype = "float32"

    def number(self):
        rng = self.rng
        return f"knobs.get_value({rng.randrange(KNOBS)})" if rng.random() < 0.8 else str(number(rng, 0.1))

    def tensor(self, kind):
        rng = self.rng
        dtype = self.dtype if rng.random() < 0.8 else rng.choice(DTYPES)
        if kind.cls is GlobalTensorType or (kind.cls is not LocalTensorType and rng.random() < 0.5):
            return f"{rng.choice(['source', 'target'])}.reinterpret_cast(asc.{dtype})[{self.number()} * 8:]"
        memories = [
            memory for memory in kind.memories or [ir.Memory.UB] * 5 + list(ir.Memory)[2:8] if positions_in(memory)
        ]
        position = positions_in(rng.choice(memories))[0].name
        address = f"{self.number()} * {rng.choice([1024, 1024, 1024, 32])}"
        return f"asc.LocalTensor(asc.{dtype}, asc.TPosition.{position}, {address}, {rng.choice([64, 2048, 8192])})"

    def member(self, cls):
        for space in ("asc", "asc.adv"):
            if hasattr(asc if space == "asc" else asc.adv, cls.__name__):
                return f"{space}.{cls.__name__}.{self.rng.choice(list(cls)).name}"
        raise Unknown

    def field(self, member):
        if member.enum:
            return self.member(member.enum)
        if isinstance(member.type, ir.ArrayType):
            return f"[{', '.join(self.number() for _ in range(member.type.length))}]"
        if isinstance(member.type, ir.StructType):
            raise Unknown
        return str(self.rng.random() < 0.3) if member.type is ir.bool_ else self.number()

    def struct(self, type_):
        name = getattr(type_, "name", type_)
        if name == "DataCopyPadExtParams":
            return f"asc.{name}(asc.{self.dtype}, True, {self.number()}, {self.number()}, 0)"
        space = next((space for space in (asc, asc.adv) if isinstance(name, str) and hasattr(space, name)), None)
        layout = (
            type_ if isinstance(type_, ir.StructType) else getattr(getattr(space, str(name), None), "_struct", None)
        )
        if space is None or layout is None:
            raise Unknown
        chosen = (member for member in layout.fields if self.rng.random() < 0.8)
        return (
            f"{'asc' if space is asc else 'asc.adv'}.{name}({', '.join(f'{m.name}={self.field(m)}' for m in chosen)})"
        )

    def operand(self, kind):
        if isinstance(kind, operands.Tensor):
            return self.tensor(kind)
        if isinstance(kind, operands.Scalar):
            return self.number()
        if isinstance(kind, operands.Several):
            return f"[{', '.join(self.operand(kind.item) for _ in range(self.rng.choice([2, 2, 2, 4, 16])))}]"
        if isinstance(kind, operands.Struct):
            return self.struct(kind.type)
        if isinstance(kind, operands.Address):
            return f"y + {self.number()}"
        cls = getattr(kind, "cls", None)
        if isinstance(cls, enum.EnumMeta):
            return self.member(cls)
        constants = {bool: ["True", "False"], int: "0124", ir.DType: [f"asc.{self.dtype}"], str: ['"%d"']}
        if cls not in constants:
            raise Unknown
        return self.rng.choice(constants[cls])

    def call(self):
        rng, arch = self.rng, chip_named(self.chip).arch
        while True:
            path, record = rng.choice(callable_records())
            if arch not in record.supported_chips and rng.random() < 0.95:
                continue
            legal = sorted(dtype.name for dtype in (record.dtypes or {}).get(arch, ()) if dtype.name in DTYPES)
            self.dtype = rng.choice(legal or DTYPES[:4])
            given = [
                (name, kind)
                for name, kind in record.operands.items()
                if name not in record.defaults or rng.random() < 0.5
            ]
            try:
                return f"{path}({', '.join(f'{name}={self.operand(kind)}' for name, kind in given)})"
            except Unknown:
                continue

    def statements(self, depth=0):
        rng, lines = self.rng, []
        for _ in range(rng.choice([1, 1, 2, 3])):
            roll = rng.random()
            if roll < 0.15 and depth < 2:
                heading = rng.choice(["if {} > {}:", "for _ in range({} % 5, {} % 7):", "for _ in range(0, 3, {}):"])
                ending = [rng.choice(["break", "continue"] * heading.startswith("for") + ["return", "pass", "pass"])]
                lines += [
                    heading.format(self.number(), self.number()),
                    *(f"    {s}" for s in self.statements(depth + 1) + ending),
                ]
            elif roll < 0.3:
                lines.append(rng.choice(QUEUE_STEPS).format(*(self.number() for _ in range(3))))
            else:
                lines.append(self.call())
        return lines

    def damaged(self, line):
        """A slip of the keyboard, for the front end."""
        junk = [
            "None",
            "'text'",
            "[]",
            "pipe",
            "x",
            "1e400",
            "-1",
            "2**70",
            "asc",
            "held",
            "(1, 2)",
            "missing",
            "table",
        ]
        spots = list(
            re.finditer(r"knobs\.get_value\(\d+\)|asc\.(?:b?float|u?int)\d+|True|False|\b(?:source|target)\b", line)
        )
        if not spots:
            return line
        spot = self.rng.choice(spots)
        return f"{line[: spot.start()]}({self.rng.choice(junk)}){line[spot.end() :]}"

    def source(self):
        lines = [
            "knobs, source, target = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()",
            "knobs.set_global_buffer(numbers)",
            "source.set_global_buffer(x)",
            "target.set_global_buffer(y)",
            "out, table = target.reinterpret_cast(asc.int32), asc.array(asc.int32, 4)",
            "pipe, queue = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 2)",
            "pipe.init_buffer(queue, 2, 1024)",
            "held = queue.alloc_tensor(asc.float32)",
            # Indices and offsets that an instruction reads from UB are the launch's random bytes.
            "asc.data_copy(asc.LocalTensor(asc.uint8, asc.TPosition.VECIN, 0, 32768), source, 32768)",
            *(self.damaged(line) if self.rng.random() < 0.08 else line for line in self.statements()),
        ]
        return "import asc\n\n@asc.jit\ndef kernel(numbers, x, y):\n" + "".join(f"    {line}\n" for line in lines)
