"""Launches the SIMT kernel in cpp/histogram.cpp on the Ascend 950's threads."""

from pathlib import Path

import numpy as np

import jumar

BLOCKS, THREADS = 16, 512


def main() -> None:
    module = jumar.load(Path(__file__).parent / "cpp" / "histogram.cpp", chip="Ascend950PR", enable_simt=True)
    data = np.random.default_rng(0).binomial(255, 0.4, 100_000).astype(np.uint8)
    counts = np.zeros(256, np.uint32)
    module.histogram[BLOCKS, THREADS](counts, data, data.size)
    np.testing.assert_array_equal(counts, np.bincount(data, minlength=256))
    print(f"cpp_histogram: {BLOCKS * THREADS:,} threads counted {data.size:,} bytes as NumPy does")


if __name__ == "__main__":
    main()
