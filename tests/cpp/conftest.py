import itertools

import pytest

import jumar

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
