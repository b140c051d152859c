"""`python -m benchmarks [AREA ...]` runs each `bench_AREA.py` in a process of its own, and prints one table."""

from __future__ import annotations

import importlib
import subprocess
import sys
from pathlib import Path

from jumar import settings

AREAS = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))


def run_area(area: str) -> int:
    module = importlib.import_module(f"benchmarks.bench_{area}")
    # After the module, which may have to activate Jumar first.
    importlib.import_module("torch").set_num_threads(settings.threads())
    for result in module.run():
        print(result, flush=True)
    return 0


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["--area"]:
        return run_area(arguments[1])
    if unknown := [area for area in arguments if area not in AREAS]:
        print(f"no benchmark is called {unknown[0]!r}; there are {', '.join(AREAS)}", file=sys.stderr)
        return 2
    print("| Case | Ratio | Target | Measured |\n|---|---|---|---|", flush=True)
    return max(
        subprocess.call([sys.executable, "-m", "benchmarks", "--area", area]) != 0 for area in arguments or AREAS
    )


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
