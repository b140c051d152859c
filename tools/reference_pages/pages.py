"""Sorts the entries into pages, and writes those as Markdown."""

from __future__ import annotations

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from jumar.chips import Arch, Pipe
from jumar.ir import DType
from jumar.isa.records import Api
from reference_pages.entries import Entry, entries


class Page(NamedTuple):
    title: str
    homes: str
    """A pattern for the modules whose entries it has. A module goes to the page that matches most of its name."""
    introduction: str


PAGES = {
    "memory": Page(
        "Tensors, buffers and copies",
        r"\.tensor|list_tensor|fwk|automatic|shape_info|data_copy|types\.movement|set_atomic|loop_mode|isa\.copy|library\.buffers",
        "[The tutorial](../tutorial.md) shows these calls at work. A *block* is 32 bytes.",
    ),
    "sync": Page(
        "Synchronisation",
        r"sync|barrier|mutex|\.cache",
        "[The primer](../primer.md#flags) explains flags, and [the second tutorial](../tutorial-cube.md) those "
        "between cores.",
    ),
    "vector": Page(
        "Vector calls",
        r"vec_|proposal|initialization|types\.(vector|reorder)|isa\.(vector|reduce|reorder)",
        "Most of these calls have two forms. One ends in `count`, and works on that many consecutive elements. The "
        "other gives full control: it makes `repeat_times` steps of 256 bytes each, `mask` says which elements of a "
        "step take part, and `repeat_params` has the strides, in blocks of 32 bytes. A mask is a count of elements or "
        "two words of bits. With `is_set_mask=False`, a call uses the mask that `set_vector_mask` gave.",
    ),
    "cube": Page(
        "Cube calls",
        r"\.mm\b|fixpipe|aipp|types\.cube|isa\.cube|l1_gemm",
        "[The cube's page](../cube.md) explains the layouts and how these calls fit together.",
    ),
    "scalar": Page("Scalars, printing and the core's state", r"", "These run on the scalar unit, or while compiling."),
    "library": Page(
        "The vector library",
        r"\.adv\.|library\.vector",
        "[The library's page](../vector-library.md) explains `temp_buffer` and the tilings.",
    ),
    "matmul": Page("Matmul", r"\.adv\.(matmul|types)|library\.matmul", "[Matmul's page](../matmul.md) has an example."),
    "collectives": Page(
        "Collectives",
        r"(\.adv\.)?hccl|library\.collectives",
        "[Their page](../collectives.md) has an example, and the result of each collective.",
    ),
    "enums": Page("Enums", r"^enums", "Write `asc.TPosition.VECIN` in Python, and `TPosition::VECIN` in C++."),
    "builtins": Page(
        "The compiler's built-ins",
        r"jumar\.isa\.builtins",
        "Each is one instruction, on raw pointers. Ascend C kernels may call them, and the C API (`asc_add` and the "
        "like) forwards to them. They have no names in `asc`.",
    ),
    "simd": Page(
        "The 950's register instructions",
        r"jumar\.isa\.simd",
        "These built-ins stand in [SIMD functions](../ascendc-950.md). Ascend C's `Reg::` calls and TileLang's "
        "`T.simd` forward to them. A predicate says which lanes take part.",
    ),
    "simt": Page(
        "The 950's thread functions",
        r"jumar\.isa\.simt",
        "These built-ins stand in [SIMT functions](../ascendc-950.md). A warp is 32 threads.",
    ),
}

INDEX = """# Reference

Every call and parameter struct, with its signatures in Python and C++ and what it does. `make docs` generates
these pages from Jumar's records of the calls, and from their docstrings. `help(asc.add)` shows the same in Python.

- The Python signature comes first. An `int` or a `float` may be a constant or a run-time value.
- C++ names are in the namespace `AscendC`, except for the built-ins. A parameter in `[brackets]` may be left out.
- The last line gives the [pipe](primer.md#pipes) that does the work, the [chips](chips.md) that have the call, and the
  dtypes of its first tensor. Where no dtypes are given, the call takes any, or its error names those that it takes.
"""
_PAGE_OF_PIPE = {Pipe.V: "vector", Pipe.M: "cube", Pipe.MTE1: "memory", Pipe.MTE2: "memory"}
_SHORT = {"float": "f", "bfloat": "bf", "int": "i", "uint": "u"}


def _joined(items: Iterable[str], separator: str = ", ") -> str:
    return separator.join(dict.fromkeys(items))


def _short_name(dtype: DType) -> str:
    return re.sub(r"^(b?float|u?int)(?=\d+$)", lambda match: _SHORT[match[1]], dtype.name)


def _facts(records: list[Api]) -> str:
    chips_by_dtypes = defaultdict(list)
    for arch in Arch:
        if any(arch in record.supported_chips for record in records):
            dtypes = {dtype for record in records for dtype in (record.dtypes or {}).get(arch, ())}
            ordered = sorted(dtypes, key=lambda dtype: (dtype.kind, dtype.bits, dtype.name))
            chips_by_dtypes[" ".join(map(_short_name, ordered))].append(arch.short_name)
    pipes = _joined(pipe.name for pipe in Pipe if any(record.pipe is pipe for record in records))
    chips = (_joined(names) + (f": {dtypes}" if dtypes else "") for dtypes, names in chips_by_dtypes.items())
    return f"Pipe {pipes} · {' · '.join(chips)}"


def _code(language: str, declarations: list[str]) -> str:
    def wrapped(text: str) -> str:
        if len(text) > 110 and (parts := re.fullmatch(r"(template <[^()]*?[^,]>) ([^(),=]*[({].*)", text)):
            return f"{parts[1]}\n{wrapped(parts[2])}"
        # Lines break only between parameters or members.
        glued = re.sub(r"(?<![,;{]) ", "\0", text)
        lines = textwrap.wrap(glued, 110, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False)
        return "\n".join(lines).replace("\0", " ")

    return f"```{language}\n" + _joined(map(wrapped, declarations), "\n") + "\n```" if declarations else ""


def _section(entry: Entry) -> str:
    parts = [f"## `{entry.name}`", entry.text, _code("python", entry.python), _code("cpp", entry.cpp)]
    if entry.python and not entry.cpp:
        parts.append("C++ has no function or struct of this name.")
    return "\n\n".join(filter(None, [*parts, _facts(entry.records) if entry.records else ""]))


def _page_of(entry: Entry) -> str:
    matches = {name: re.search(page.homes, f"{entry.home} {entry.name}") for name, page in PAGES.items()}
    length, name = max((len(match[0]), name) for name, match in matches.items() if match)
    # A module that no page claims, such as that of the 950's calls, may hold calls of any kind.
    pipe = entry.records[0].pipe if entry.records and not length else Pipe.S
    return _PAGE_OF_PIPE.get(pipe, name)


def _link(page: str, entry: Entry) -> str:
    anchor = re.sub(r"[^\w ]", "", entry.name.lower()).replace(" ", "-")
    return f"[`{entry.name}`](reference/{page}.md#{anchor})"


def pages() -> dict[str, str]:
    """Each page's text, by its path under docs/."""
    by_page: dict[str, list[Entry]] = {name: [] for name in PAGES}
    for entry in sorted(entries(), key=lambda entry: (entry.name[0].isupper(), entry.name.lower())):
        by_page[_page_of(entry)].append(entry)
    texts, index = {}, [INDEX]
    for name, page in PAGES.items():
        opening = textwrap.fill(f"{page.introduction} [The index](../reference.md) says how to read an entry.", 120)
        texts[f"reference/{name}.md"] = "\n\n".join([f"# {page.title}", opening, *map(_section, by_page[name])]) + "\n"
        named = [entry for entry in by_page[name] if entry.python and "." not in entry.name]
        index.append(f"## [{page.title}](reference/{name}.md)\n")
        index.append(
            "".join(f"{_link(name, entry)}\n" for entry in named) or f"{page.introduction}\n".replace("../", "")
        )
    return {"reference.md": "\n".join(index), **texts}
