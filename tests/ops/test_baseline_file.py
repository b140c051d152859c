import pytest

from jumar.ops.suite import baseline


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_baseline_opens_as_windows_saves_it(tmp_path, encoding):
    (tmp_path / "b.json").write_text(baseline.SHIPPED.read_text(), encoding, newline="\r\n")
    assert baseline.load(tmp_path / "b.json") == baseline.load(baseline.SHIPPED)
