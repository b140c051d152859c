"""The cube: its loads, its multiply-accumulate, and the fixpipe that carries results away."""
