"""The timing model against published timings: `python -m benchmarks.calibration` fits and cross-validates it."""
