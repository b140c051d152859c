"""Runs the same kernels under Jumar's headers and under those of the CANN at ASCEND_HOME_PATH, and compares them.

`docs/fidelity/audit.md` has the method. Verdicts are kept between runs, and only cases without one are run.
"""

import argparse
import itertools
import json
import os
import re
import sys
import zlib
from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path

from jumar import settings
from jumar.cpp import vendor
from tests.audit import report
from tests.audit.cases import CHIPS, written
from tests.audit.comparing import Verdict, judged
from tests.audit.emitted import emitted
from tests.audit.running import compiled

BATCH = 120
"""Cases in one file."""


def cases_for(chip, is_thorough):
    seen = Counter()
    for case in (*emitted(chip, is_thorough), *written(chip)):
        seen[case.name] += 1
        yield replace(case, name=case.name + "'" * (seen[case.name] - 1))


def audit(cases, chip, toolkit, runs):
    """Gives the verdicts of one batch after another."""
    for _, alike in itertools.groupby(sorted(cases, key=lambda case: case.core), lambda case: case.core):
        alike = list(alike)
        for first in range(0, len(alike), BATCH):
            batch = alike[first : first + BATCH]
            ours = compiled(batch, chip, None)
            theirs = compiled([case for case in batch if not isinstance(ours[case], str)], chip, toolkit)
            yield {case: judged(case, ours.pop(case), theirs.pop(case, ""), runs) for case in batch}


def _sampled(cases, most):
    """Evenly spaced among the emitted cases of each record."""
    for record, alike in itertools.groupby(cases, lambda case: case.record):
        alike = list(alike)
        step = -(-len(alike) // most) if record and most else 1
        yield from alike[zlib.crc32(record.encode()) % step :: step]


def _key(case):
    return f"{case.name} {zlib.crc32(repr(case).encode()):08x}"


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.audit", description=__doc__)
    parser.add_argument("chip", choices=CHIPS)
    parser.add_argument("pattern", nargs="?", default="", help="only the cases whose names match this")
    parser.add_argument("--again", choices=("none", "open", "all"), help="rerun those that differ or fail, or all")
    parser.add_argument("--runs", type=int, default=8, help="of each case, with other numbers each time")
    parser.add_argument("--most", type=int, help="run at most this many of the cases that a record is emitted in")
    parser.add_argument("--thorough", action="store_true", help="every combination of dtypes and constants")
    parser.add_argument("--verdicts", type=Path, default=settings.cache_dir() / "audit", help="where they are kept")
    parser.add_argument("--verbose", "-v", action="store_true", help="show every case that differs")
    options = parser.parse_args()
    os.environ["JUMAR_THREADS"] = "1"
    options.verdicts.mkdir(parents=True, exist_ok=True)
    path, toolkit = options.verdicts / f"{options.chip}.json", vendor.installed()
    kept = {key: Verdict(**each) for key, each in json.loads(path.read_text()).items()} if path.exists() else {}
    cases = [case for case in cases_for(options.chip, options.thorough) if re.search(options.pattern, case.name)]

    def is_due(case):
        if options.again == "none" or _key(case) not in kept:
            return options.again != "none"
        return options.again == "all" or (
            options.again == "open" and report.is_open(options.chip, case, kept[_key(case)])
        )

    due = [case for case in _sampled(cases, options.most) if is_due(case)]
    for number, verdicts in enumerate(audit(due, CHIPS[options.chip], toolkit, options.runs), 1):
        kept |= {_key(case): verdict for case, verdict in verdicts.items()}
        path.write_text(json.dumps({key: asdict(verdict) for key, verdict in kept.items()}))
        print(f"batch {number} of {len(due)} cases", file=sys.stderr)
    verdicts = {case: kept[_key(case)] for case in cases if _key(case) in kept}
    return report.show(options.chip, verdicts, not options.pattern, options.verbose)


if __name__ == "__main__":
    sys.exit(main())
