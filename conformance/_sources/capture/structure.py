"""Tells which of a process's graphs are the same but for their names and the values of their inputs."""

import os
import pickle
from collections.abc import Hashable
from typing import Any

from pytensor.graph.basic import Constant

from conformance._data.graph import Program, Variable
from conformance._execution.cache.store import digest
from conformance._execution.graphs.releases import toposort


class Structures:
    def __init__(self) -> None:
        # Ops and types are told apart by their own equality. What they print leaves properties out.
        self._numbers: dict[Hashable, int] = {}

    def digest_of(self, program: Program) -> str:
        """Raises for a graph whose Ops cannot be hashed, or whose constants cannot be pickled."""
        positions = {variable: n for n, variable in enumerate(program.inputs)}

        def named(variable: Variable) -> Any:
            if isinstance(variable, Constant):
                return self._number(variable.type), digest(pickle.dumps(variable.data))
            return positions[variable]

        parts: list[Any] = [[(type(v).__name__, self._number(v.type)) for v in program.inputs]]
        for node in toposort(program.everything, blockers=program.inputs):
            parts.append((self._number(node.op), [*map(named, node.inputs)]))
            for output in node.outputs:
                parts.append(self._number(output.type))
                positions.setdefault(output, len(positions))
        groups = (program.outputs, program.as_written, program.everything, *program.updates)
        parts += [[*map(named, group)] for group in groups]
        details = program.including, program.excluding, program.wrt, program.by_autodiff
        return digest(repr((os.getpid(), parts, details)))

    def _number(self, thing: Hashable) -> int:
        return self._numbers.setdefault((type(thing), thing), len(self._numbers))
