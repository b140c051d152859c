"""The scalar unit: its arithmetic, its loads and stores, its system registers and its debug output."""
