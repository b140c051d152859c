"""Runs an example with every launch made twice, on the simulator and on the card. `jumar doctor --card` starts it."""

from __future__ import annotations

import contextlib
import io
import runpy
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jumar

if TYPE_CHECKING:
    from asc.runtime.compiler import CompiledKernel

EXAMPLES = ("add", "swiglu", "softmax", "matmul_basic", "matmul_activation", "conv2d")
"""Those that need only NumPy and one card."""


def _path_of(example: str) -> Path:
    package = Path(jumar.__file__).resolve().parent
    in_wheel = package / "examples"
    return (in_wheel if in_wheel.is_dir() else package.parents[1] / "examples") / f"{example}.py"


class _Twins:
    def __init__(self) -> None:
        self.values = self.different = 0
        self.worst = 0.0
        """The largest difference, as a share of the largest value in its array."""
        self.refusal = ""

    def launch(self, launcher: Any, compiled: CompiledKernel, arguments: Sequence[Any]) -> None:
        import numpy as np

        copies = [given.copy() if isinstance(given, np.ndarray) else given for given in arguments]
        try:
            launcher.simulate(compiled, copies)
        except jumar.KernelError as error:
            self.refusal = error.message
            raise
        launcher.run_on_card(compiled, arguments)
        for simulated, real in zip(copies, arguments, strict=True):
            # The examples' integer arrays are workspaces, which the vendor's libraries use in their own way.
            if isinstance(real, np.ndarray) and real.dtype.kind == "f":
                differs = (simulated != real) & ~(np.isnan(simulated) & np.isnan(real))
                self.values += real.size
                self.different += int(differs.sum())
                if differs.any():
                    with np.errstate(all="ignore"):
                        gap = np.abs(simulated[differs].astype(float) - real[differs]).max()
                        share = gap / np.abs(simulated[np.isfinite(simulated)].astype(float)).max(initial=0)
                    self.worst = max(self.worst, float(np.nan_to_num(share, nan=np.inf, posinf=np.inf)))

    def __str__(self) -> str:
        if not self.different:
            return f"card and simulator agree exactly on {self.values:,} values"
        return f"{self.different:,} of {self.values:,} values differ, by at most {self.worst:.1e} of the largest"


def compare(example: str) -> tuple[bool, str]:
    """Whether the card's results pass the example's own check against NumPy, and how they compare."""
    from unittest.mock import patch

    from asc.runtime import config, launcher

    twins = _Twins()
    try:
        config.set_platform(config.Backend.NPU)
        with patch.object(launcher.Launcher, "run", lambda *args: twins.launch(*args)):
            with contextlib.redirect_stdout(io.StringIO()):
                runpy.run_path(str(_path_of(example)), run_name="__main__")
    except AssertionError:
        return False, f"the card's result is wrong: {twins}"
    except RuntimeError as error:
        return (True, f"skipped, as it is not for this chip: {twins.refusal}") if twins.refusal else (False, str(error))
    return True, str(twins)


if __name__ == "__main__":
    is_right, account = compare(sys.argv[1])
    print(account)
    sys.exit(not is_right)
