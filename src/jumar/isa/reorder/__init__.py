"""Vector instructions that move elements without computing: gathers, transposes and sorts."""
