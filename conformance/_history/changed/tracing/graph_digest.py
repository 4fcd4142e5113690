"""A digest of a graph that is the same in every process, and holds all the state of its Ops and types."""

import enum
import types
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from pytensor.compile.mode import Mode
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph.basic import Constant, Variable
from pytensor.graph.rewriting.basic import Rewriter
from pytensor.link.basic import Linker

from conformance._execution.cache.store import digest
from conformance._execution.graphs.releases import Function, toposort

_PLAIN = (type(None), bool, int, float, complex, str, bytes, slice, range, np.dtype, np.ufunc, enum.Enum)
# Machinery that an Op keeps at hand. What it makes of a graph is in the digest of that rewriting.
_OPAQUE = (Mode, Linker, Rewriter, Function, types.ModuleType)


def graph_digest(graph: Any, classes: set[type]) -> str:
    """`graph` is a FunctionGraph, or variables in any container. The classes met go into `classes`."""
    digests = _Digests()
    result = digests.of(graph)
    classes.update(type(thing) for thing, _ in digests.known.values())
    return result


class _Digests:
    def __init__(self) -> None:
        # By id. The object is kept, so that no other can take its id.
        self.known: dict[int, tuple[Any, str]] = {}
        self._count = 0

    def of(self, thing: Any) -> str:
        if isinstance(thing, _PLAIN):
            return repr(thing)
        if id(thing) not in self.known:
            if isinstance(thing, Variable) and thing.owner:
                self._nodes(toposort([thing]))
            else:
                self.known[id(thing)] = thing, "cycle"
                text = ",".join(self._parts(thing))
                self.known[id(thing)] = thing, digest(f"{type(thing).__qualname__}({text})")
        return self.known[id(thing)][1]

    def _nodes(self, nodes: Iterable[Any]) -> None:
        """In order, or the recursion would be as deep as the graph."""
        for node in nodes:
            if id(node.outputs[0]) not in self.known:
                # The count tells two equal nodes from one that is used twice.
                self._count += 1
                applied = f"{self._count} {self.of(node.op)} {[self.of(v) for v in node.inputs]}"
                for position, output in enumerate(node.outputs):
                    self.known[id(output)] = output, digest(f"{applied} {position} {self.of(output.type)}")

    def _parts(self, thing: Any) -> Iterable[str]:
        if isinstance(thing, Constant):
            return self.of(thing.type), self.of(thing.data)
        if isinstance(thing, Variable):
            self._count += 1
            is_shared = isinstance(thing, SharedVariable)
            state = (thing.container.value, thing.default_update) if is_shared else None
            return str(self._count), self.of(thing.type), self.of(state)
        if isinstance(thing, np.random.Generator):
            return [self.of(thing.bit_generator.state)]
        if isinstance(thing, np.ndarray | np.generic):
            return str(thing.dtype), str(thing.shape), str(thing.flags.c_contiguous), digest(thing.tobytes())
        if isinstance(thing, list | tuple):
            return map(self.of, thing)
        if isinstance(thing, set | frozenset):
            return sorted(map(self.of, thing))
        if isinstance(thing, Mapping):
            return sorted(f"{self.of(key)}:{self.of(value)}" for key, value in thing.items())
        if isinstance(thing, type | types.BuiltinFunctionType | types.MethodType):
            return [thing.__qualname__]
        if isinstance(thing, types.FunctionType):
            return thing.__qualname__, *(self.of(cell.cell_contents) for cell in thing.__closure__ or ())
        if isinstance(thing, _OPAQUE):
            return ()
        if hasattr(thing, "toposort"):
            inputs = self.of(list(thing.inputs))
            # The order of the nodes matters where some work in place.
            self._nodes(thing.toposort())
            return inputs, self.of(list(thing.outputs))
        return [self.of(thing.__getstate__())]
