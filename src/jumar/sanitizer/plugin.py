"""`pytest --jumar-check`: a test fails if a kernel that it launches has an error finding."""

from __future__ import annotations

import warnings
from collections.abc import Generator

import pytest

from jumar.errors import Finding, KernelError, KernelWarning
from jumar.sanitizer import check

_MARKER = "jumar_unchecked"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--jumar-check", action="store_true", help="run every kernel under Jumar's sanitizer")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", f"{_MARKER}: leave this test out of --jumar-check")
    if config.getoption("jumar_check"):
        config.pluginmanager.register(_Checks())


class _Checks:
    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        from jumar.sanitizer.report import describe

        if item.get_closest_marker(_MARKER):
            return (yield)
        with check() as report:
            try:
                yield
            except Exception as error:
                # The finding is often why the test's own assertion failed.
                if report.errors and not isinstance(error, KernelError):
                    error.add_note(str(report))
                raise
        # A fault raises, so one that the test got past is one that it expected.
        findings: list[Finding] = [finding for finding in report.findings if finding not in report.faults]
        if any(finding.severity == "error" for finding in findings):
            pytest.fail("\n\n".join(map(describe, findings)), pytrace=False)
        for finding in findings:
            warnings.warn_explicit(describe(finding), KernelWarning, finding.file, finding.line)

    pytest_runtest_setup = pytest_runtest_teardown = pytest_runtest_call
