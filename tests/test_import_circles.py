"""No two files import each other, directly or not. Imports for type checking and inside functions count too."""

from graphlib import CycleError, TopologicalSorter

import grimp
import pytest

OPERATORS = {f"jumar.ir.{name}": "ir's operators" for name in ("values", "ops", "builder", "nodes")}
"""A value's operators build statements out of values, so these files count as one."""


def test_no_circle_of_imports():
    graph, sorter = grimp.build_graph("jumar", "asc", cache_dir=None), TopologicalSorter()
    for module in graph.modules:
        for imported in graph.find_modules_directly_imported_by(module):
            ends = OPERATORS.get(module, module), OPERATORS.get(imported, imported)
            if ends[0] != ends[1]:
                sorter.add(*ends)
    try:
        sorter.prepare()
    except CycleError as error:
        pytest.fail(" imports ".join(reversed(error.args[1])))
