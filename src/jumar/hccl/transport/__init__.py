"""How ranks reach each other: as threads of one process, or as the processes of torchrun."""
