"""The collective service of one rank: it takes a core's calls, plans their tasks and runs them."""
