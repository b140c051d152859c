"""What `jumar ops` runs: each operator's test cases and workloads, and the baseline of their figures."""
