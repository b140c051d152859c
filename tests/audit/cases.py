"""A case is a few lines of Ascend C. Those in `cases/` are written out, and `emitted.py` makes the rest from records.

A heading gives a case's name and its options:

    //: copy_in T=half,float chips=950 core=mix

| Option | Means |
|---|---|
| A name in capitals | One case for each value. `T:U=half:float,float:half` goes through pairs |
| `chips` | `A2` or `950`, if not both |
| `core` | `vector`, `cube` or `mix` |
| `blocks` | How many are launched |
| `data` | Limits for tensors: `ub2=0:512:4` is a range and its step, and `all=` is the default |
| `skip` | What has no defined content afterwards: a tensor such as `ub3`, a memory, a register, `modes` or `order` |
| `spells` | The names of records that leave no call of their own, and whose text the case holds |
| `stops=yes` | The case must end in a fault |
| `pipe=none` | No `TPipe` is declared for the case |

Lines before one of `//--` stand outside the kernel. `prelude.h` has the helpers. `R(low, high)` is drawn for each run.
"""

import itertools
import re
from dataclasses import dataclass, field
from pathlib import Path

from jumar.chips import chip_named

CHIPS = {"A2": chip_named("Ascend910B1"), "950": chip_named("Ascend950PR")}


@dataclass(frozen=True)
class Case:
    name: str
    code: str
    core: str = "vector"
    blocks: str = "1"
    data: str = ""
    skip: str = ""
    pipe: str = ""
    spells: str = field(default="", repr=False)
    stops: str = field(default="", repr=False)
    record: str = ""
    """The id of the record that the code was emitted from."""


def parsed(text, chip, group):
    for heading, code in re.findall(r"^//: (.*)\n((?:(?!//: ).*\n)*)", text, re.MULTILINE):
        name, *pairs = heading.split()
        options = dict(pair.split("=", 1) for pair in pairs)
        if options.pop("chips", chip) != chip:
            continue
        lists = {key: options.pop(key).split(",") for key in list(options) if key.isupper()}
        for values in itertools.product(*lists.values()):
            filled = code
            for key, value in zip(lists, values, strict=True):
                for word, part in zip(key.split(":"), re.split(r"(?<!:):(?!:)", value), strict=True):
                    filled = re.sub(rf"\b{word}\b", part, filled)
            yield Case(f"{group}/{name}" + f"<{','.join(values)}>" * bool(values), filled.strip(), **options)


def written(chip):
    for path in sorted(Path(__file__).with_name("cases").glob("*.inc")):
        yield from parsed(path.read_text(), chip, path.stem)
