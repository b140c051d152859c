"""What several operators share: argument checks, tiling, register helpers and output formats."""
