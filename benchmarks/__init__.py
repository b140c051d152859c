"""Speed and memory, as ratios beside a baseline in one run."""
