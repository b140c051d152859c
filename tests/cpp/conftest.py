import itertools

import pytest

import jumar
from jumar.ascendc.emitter import emit
from jumar.cpp.emitted import through_source
from jumar.sim.program import Program

pytest.importorskip("ziglang")


@pytest.fixture(scope="session")
def compile_cpp(tmp_path_factory):
    """Call it with a file's text, and the options of `jumar.load`."""
    folder, numbers = tmp_path_factory.mktemp("cpp"), itertools.count()

    def load(text, **options):
        path = folder / f"kernels{next(numbers)}.cpp"
        path.write_text(text, encoding="utf-8")
        return jumar.load(path, **options)

    return load


@pytest.fixture
def sources(monkeypatch):
    """TileLang's kernels go through C++, and their sources come here."""
    texts = []

    def by_way_of_source(kernel, chip):
        texts.append(emit(kernel))
        return Program(through_source(kernel, chip, ()), chip)

    monkeypatch.setattr("jumar.tile.adapter.Program", by_way_of_source)
    return texts
