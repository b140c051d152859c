import pytest

import jumar


@pytest.fixture
def no_findings():
    """Runs the test under the sanitizer, which must find nothing wrong with the library's own traffic."""
    with jumar.check() as report:
        yield
    assert not [finding for finding in report.findings if finding.kind != "unwritten-output"], str(report)
