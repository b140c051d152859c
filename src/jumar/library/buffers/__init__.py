"""TPipe, its pools and its queues: they hand out local memory and the flags that guard it."""
