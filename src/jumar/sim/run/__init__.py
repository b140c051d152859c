"""Running a compiled kernel: its memories, its host threads, and what it reports."""
