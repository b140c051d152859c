"""Prints the fitted constants and the tables of docs/fidelity/timing.md. It takes a few minutes."""

from __future__ import annotations

import argparse
import random
import statistics
from itertools import combinations

from benchmarks.calibration.cases import Case, published
from benchmarks.calibration.fit import Fit, Row, fitted_names
from benchmarks.calibration.replay import WholeRun, without_arithmetic
from jumar.timeline.rates import rates_of

FOLDS = 5
SEPARATED = 1.2


def cross_validate(cases: list[Case]) -> dict[Case, list[float]]:
    """For one chip's cases: the estimate from a fit to all of them, to all others, and to the other folds."""
    fit, chip = Fit([Row(case) for case in cases]), cases[0].chip
    verdict = "as shipped" if fit.rates == rates_of(chip) else "NOT as shipped"
    print(chip.name, verdict, {name: getattr(fit.rates, name) for name in fitted_names(chip)}, flush=True)
    folds = [fit.without(range(fold, len(cases), FOLDS)) for fold in range(FOLDS)]
    return {
        row.case: [row.time_us(rates) for rates in (fit.rates, fit.without([index]), folds[index % FOLDS])]
        for index, row in enumerate(fit.rows)
    }


def misordered(estimates: dict[Case, float]) -> tuple[int, list[tuple[Case, Case]]]:
    """How many pairs of one family the card separates, and those that the estimates put the other way round."""
    pairs = [
        (fast, slow)
        for fast, slow in combinations(sorted(estimates, key=lambda case: case.measured_us), 2)
        if (fast.chip, fast.family) == (slow.chip, slow.family) and slow.measured_us >= SEPARATED * fast.measured_us
    ]
    return len(pairs), [(fast, slow) for fast, slow in pairs if estimates[fast] >= estimates[slow]]


def table_row(case: Case, estimates: list[float]) -> str:
    errors = " | ".join(f"{estimate / case.measured_us - 1:+.0%}" for estimate in estimates)
    errors = errors.replace("+0%", "0%").replace("-0%", "0%")
    return f"| {case.name} | {case.measured_us:,.0f} | {estimates[0]:,.0f} | {errors} |"


def report(times: dict[Case, list[float]]) -> None:
    print("\n| Row | Measured, µs | Estimate, µs | Error | Row left out | Fold left out |\n|---|--:|--:|--:|--:|--:|")
    for case, estimates in times.items():
        print(table_row(case, estimates))
    print("\n| | Rows | Median error | Worst | Pairs in the right order |\n|---|--:|--:|--:|--:|")
    for column, title in enumerate(("Fitted to all rows", "Row left out", "Fold left out")):
        errors = [abs(estimates[column] / case.measured_us - 1) for case, estimates in times.items()]
        pairs, wrong = misordered({case: estimates[column] for case, estimates in times.items()})
        figures = f"{statistics.median(errors):.1%} | {max(errors):.0%} | {pairs - len(wrong)} of {pairs}"
        print(f"| {title} | {len(errors)} | {figures} |", *(f"({a.name}, {b.name})" for a, b in wrong))


def report_unfitted(cases: list[Case]) -> None:
    print("\n| Row | Measured, µs | Estimate, µs | Error |\n|---|--:|--:|--:|")
    for case in cases:
        print(table_row(case, WholeRun(case, [rates_of(case.chip)]).times_us))


def main() -> None:
    cases, times = published(), {}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.calibration", description=__doc__)
    parser.add_argument("--chip", choices=sorted({case.chip.name for case in cases}), help="only this one")
    parser.add_argument("--seed", type=int, help="shuffle the rows before they are dealt to the folds")
    options = parser.parse_args()
    chips = [options.chip] if options.chip else list(dict.fromkeys(case.chip.name for case in cases))
    if options.seed is not None:
        random.Random(options.seed).shuffle(cases)
    with without_arithmetic():
        for chip in chips:
            times |= cross_validate([case for case in cases if case.chip.name == chip])
        report(times)
        report_unfitted([case for case in published("unfitted.tsv") if case.chip.name in chips])


if __name__ == "__main__":
    main()
