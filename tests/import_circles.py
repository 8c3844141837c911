"""An import-linter contract: no file imports itself by way of others.

Its own `acyclic_siblings` overlooks a circle through a package's `__init__.py`.
"""

from graphlib import CycleError, TopologicalSorter

from importlinter import Contract, ContractCheck, output


class NoCircles(Contract):
    def check(self, graph, verbose, **_):
        importers = {
            module: graph.find_modules_that_directly_import(module) for module in graph.modules
        }
        try:
            TopologicalSorter(importers).prepare()
        except CycleError as error:
            return ContractCheck(kept=False, metadata={"circle": error.args[1]})
        return ContractCheck(kept=True)

    def render_broken_contract(self, check):
        output.print_error(" -> ".join(check.metadata["circle"]))
