"""Does what a compiler's command line asks for. It takes bisheng's usual flags."""

from __future__ import annotations

import os
import re
import shlex
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from jumar import output, settings
from jumar.chips import Arch, chip_named
from jumar.cpp import reserved_ub
from jumar.cpp.clang import Unit
from jumar.cpp.grids import PURE_SIMT
from jumar.cpp.host.building import linking, objects
from jumar.cpp.host.targets import DEFAULT_CHIPS

_SOURCES = (".asc", ".cce", ".cpp", ".cc", ".cxx", ".c")
_PATHS = ("-isystem", "-iquote", "-idirafter", "-include", "-I")
_WITH_VALUE = (*_PATHS, "-D", "-U", "-o", "-x", "-MF", "-MT", "-MQ", "-L", "-l", "-Xlinker", "-mllvm", "-z")
_LINKER = re.compile(r"-Wl,.*|-(shared|static(-lib.*)?|rdynamic|s|pie|no-pie|pthread)|-fuse-ld=.*")
_LANGUAGE = re.compile(
    r"-std=(c|gnu)\+\+(17|2.)|-w|-Wno-.*|-f(no-)?(exceptions|rtti|(un)?signed-char)|-f(template|constexpr)-.*"
)
_HOST = re.compile(r"-O[23s]|-f(no-)?(stack-protector|visibility|omit-frame-pointer).*")
_NO_EFFECT = re.compile(
    r"--?(cce|asc|npu)-.*|--(gcc-toolchain=.*|sanitizer|run-mode=.*)|-Xhost-(start|end)"
    r"|-(O.*|g.*|W.*|f.*|m.*|std=.*|pipe|pedantic.*|MP|v)"
)
"""They tune the vendor's code generator, or ask for warnings, which are its business."""


class UsageError(Exception):
    pass


@dataclass(frozen=True)
class _Source:
    path: str
    is_ascend_c: bool


@dataclass
class _Job:
    arch: Arch
    flags: list[str] = field(default_factory=list)
    host_flags: list[str] = field(default_factory=list)
    inputs: list[_Source | str] = field(default_factory=list)
    """Sources, and the linker's arguments among them."""
    options: dict[str, str] = field(default_factory=dict)

    @property
    def sources(self) -> list[_Source]:
        return [each for each in self.inputs if isinstance(each, _Source)]


def run(arguments: Sequence[str]) -> None:
    job = _parsed(arguments)
    if not job.options.keys() & {"-c", "-dc"}:
        _build(job)
        return
    if not job.sources or ("-o" in job.options and len(job.sources) > 1):
        raise UsageError("-c takes one source file, or several without -o")
    for source in job.sources:
        target = job.options.get("-o", f"{Path(source.path).stem}.o")
        built = _compile(job, source)
        output.save(target, built.data)
        if job.options.keys() & {"-MD", "-MMD"}:
            rule = [
                f"{job.options.get('-MT') or _for_make(job.options.get('-MQ', target))}:",
                *map(_for_make, built.files),
            ]
            output.save(job.options.get("-MF", Path(target).with_suffix(".d")), os.fsencode(" \\\n ".join(rule) + "\n"))


def _for_make(name: str) -> str:
    return re.sub(r"[ #]", r"\\\g<0>", name).replace("$", "$$")


def _compile(job: _Job, source: _Source) -> objects.Built:
    unit = Unit(source.path, job.arch, tuple(job.flags), has_host_code=True)
    return objects.compile_file(unit, source.is_ascend_c, job.host_flags, is_part="-dc" in job.options)


def _build(job: _Job) -> None:
    if all(isinstance(each, str) and each.startswith("-") for each in job.inputs):
        raise UsageError("there is no input file")
    with tempfile.TemporaryDirectory(prefix="jumar-") as folder:
        arguments = []
        for number, each in enumerate(job.inputs):
            if isinstance(each, _Source):
                (path := Path(folder, f"{number}.{Path(each.path).name}.o")).write_bytes(_compile(job, each).data)
                each = str(path)
            arguments.append(each)
        linking.link(arguments, job.options.get("-o", "a.out"))


def _words(arguments: Sequence[str]) -> Iterator[str]:
    for argument in arguments:
        yield from shlex.split(os.fsdecode(Path(argument[1:]).read_bytes())) if argument[:1] == "@" else [argument]


def _parsed(arguments: Sequence[str]) -> _Job:
    job, words = _Job(settings.peek_chip(settings.ASC_CHIP).arch), _words(arguments)
    for word in words:
        if flag := next(
            (flag for flag in (*_WITH_VALUE, "--npu-arch", "--npu-soc", "--headers") if word.startswith(flag)), None
        ):
            value = word.removeprefix(flag).removeprefix("=" if flag.startswith("--") else "") or next(words, "")
            if not value:
                raise UsageError(f"{flag} needs a value")
            _take_option(job, flag, value)
        elif not word.startswith("-"):
            _take_file(job, word)
        elif word in ("-c", "-dc", "-MD", "-MMD"):
            job.options[word] = ""
        elif word == "--enable-simt":
            job.flags.append(PURE_SIMT)
        elif word in reserved_ub.FLAGS:
            job.flags.append(reserved_ub.FLAGS[word])
        elif word == "--asc-aicore-lang":
            job.options["-x"] = "asc"
        elif _LINKER.fullmatch(word):
            job.inputs.append(word)
        elif _LANGUAGE.fullmatch(word):
            job.flags.append(word)
        elif _HOST.fullmatch(word):
            job.host_flags.append(word)
        elif not _NO_EFFECT.fullmatch(word):
            raise UsageError(f"Jumar's compiler does not have the option {word}")
    if any(os.path.abspath(job.options.get("-o", "a.out")) == source.path for source in job.sources):
        raise UsageError(f"the output would replace the source file {job.options['-o']}")
    return job


def _take_option(job: _Job, flag: str, value: str) -> None:
    if flag in _PATHS:
        # A file for -include may also lie on the include path.
        job.flags += [flag, value if flag == "-include" and not os.path.exists(value) else os.path.abspath(value)]
    elif flag in ("-D", "-U"):
        job.flags.append(flag + value)
    elif flag in ("-L", "-l"):
        job.inputs.append(flag + value)
    elif flag in ("-Xlinker", "-z"):
        job.inputs += [flag, value]
    elif flag == "--headers":
        os.environ["JUMAR_HEADERS"] = settings.headers(value)
    elif flag == "--npu-soc":
        job.arch = chip_named(value).arch
    elif flag == "--npu-arch":
        names = {f"dav-{number}": chip for number, chip in DEFAULT_CHIPS.items()}
        if value not in names:
            raise UsageError(f"--npu-arch is {value}, but must be one of {', '.join(names)}")
        job.arch = chip_named(names[value]).arch
    else:
        job.options[flag] = value


def _take_file(job: _Job, name: str) -> None:
    if not os.path.isfile(name):
        raise UsageError(f"there is no file {name!r}")
    language = job.options.get("-x", "none")
    if name.endswith(_SOURCES) or (language != "none" and not re.search(r"\.(o|a|so[.\d]*)$", name)):
        job.inputs.append(_Source(os.path.abspath(name), language in ("asc", "cce") or name.endswith((".asc", ".cce"))))
    else:
        job.inputs.append(name)
