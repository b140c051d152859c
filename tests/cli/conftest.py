import os
import subprocess
import sys
import textwrap

import pytest


@pytest.fixture
def jumar(tmp_path):
    """Runs the command in a scratch folder; `script` is saved there as script.py first."""

    def call(*args, script=None, **variables):
        if script is not None:
            (tmp_path / "script.py").write_text(textwrap.dedent(script))
        return subprocess.run(
            [sys.executable, "-m", "jumar", *args],
            cwd=tmp_path,
            env={**os.environ, **variables},
            capture_output=True,
            text=True,
            check=False,
        )

    return call
