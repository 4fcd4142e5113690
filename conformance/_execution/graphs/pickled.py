"""A graph that was not declared in a case file travels to the workers as a pickle."""

import importlib
import io
import pickle
import sys
from collections.abc import Mapping, Sequence
from copy import copy as shallow_copy
from dataclasses import dataclass, replace
from typing import Any

import cloudpickle
from pytensor.compile.ops import FromFunctionOp
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph.utils import Scratchpad
from pytensor.tensor.elemwise import CAReduce

from conformance._data.graph import Program, Variable
from conformance._execution.graphs.releases import toposort

# Importing these registers rewrites and changes the C++ flags, which a replay must have too.
_EXTENSIONS = ("pymc", "pymc_extras")
# A run in Python leaves these on an Op or a node. They do not pickle, and the next run makes them again.
_MADE_BY_A_RUN = {"ufunc", "_ufunc"}


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, thing: Any) -> Any:
        # An Op of `wrap_py` would be looked up by its name, in a script that the worker has not run.
        if isinstance(thing, FromFunctionOp):
            return object.__new__, (type(thing),), vars(thing)
        if isinstance(thing, CAReduce | Scratchpad) and vars(thing).keys() & _MADE_BY_A_RUN:
            state = {name: value for name, value in vars(thing).items() if name not in _MADE_BY_A_RUN}
            return object.__new__, (type(thing),), state
        return super().reducer_override(thing)


@dataclass(frozen=True)
class Pickled:
    content: bytes
    imports: tuple[str, ...] = ()
    search_path: tuple[str, ...] = ()
    content_key = None

    @classmethod
    def of(cls, program: Program, imports: Sequence[str] | None = None) -> "Pickled":
        # Nodes first, in order: pickle then never recurses as deep as the graph.
        content = io.BytesIO()
        _Pickler(content).dump((list(toposort(program.everything)), program))
        extensions = [name for name in _EXTENSIONS if name in sys.modules] if imports is None else imports
        return cls(content.getvalue(), tuple(extensions), tuple(sys.path))

    def build(self) -> Program:
        return self.load()[1]

    def load(self) -> tuple[list[Any], Program]:
        """The nodes, in the same order in every process, and the program."""
        sys.path.extend(entry for entry in self.search_path if entry not in sys.path)
        for name in self.imports:
            importlib.import_module(name)
        return pickle.loads(self.content)


@dataclass(frozen=True)
class Alive:
    """A recipe for this process alone. Its program must be `detached`, with a storage of its own."""

    program: Program
    content_key = None

    def build(self) -> Program:
        return replace(self.program)


def copied(
    results: Sequence[Variable], replacements: Mapping[Variable, Variable] | None = None
) -> list[Variable]:
    """New nodes on the same inputs or their replacements, out of reach of a rewrite that works in place."""
    copies = dict(replacements or {})
    for node in toposort(list(results), blockers=list(copies)):
        copy = node.clone_with_new_inputs([copies.get(v, v) for v in node.inputs], strict=not replacements)
        for old, new in zip(node.outputs, copy.outputs, strict=True):
            copies.setdefault(old, new)
    return [copies.get(variable, variable) for variable in results]


def detached(program: Program, own_storage: bool = False) -> Program:
    """A copy that ends at the program's inputs, whatever lies behind them.

    Its shared variables follow the program's own, unless it has its own storage.
    """
    copies: dict[Variable, Variable] = {}
    for variable in program.inputs:
        copies[variable] = variable.clone() if isinstance(variable, SharedVariable) else variable.type()
        copies[variable].name = variable.name
        if own_storage and isinstance(variable, SharedVariable):
            copies[variable].container = container = shallow_copy(variable.container)
            container.storage = list(container.storage)
        if getattr(variable, "default_update", None) is not None:
            copies[variable].default_update = None  # those that count are among the program's updates
    for node in toposort(program.everything, blockers=program.inputs):
        copy = node.clone_with_new_inputs([copies.get(v, v) for v in node.inputs])
        for old, new in zip(node.outputs, copy.outputs, strict=True):
            copies.setdefault(old, new)
    return replace(
        program,
        inputs=[copies[variable] for variable in program.inputs],
        cost=copies.get(program.cost, program.cost),
        as_written=[copies.get(variable, variable) for variable in program.as_written],
        outputs=[copies.get(variable, variable) for variable in program.outputs],
        updates=[(copies[old], copies.get(new, new)) for old, new in program.updates],
    )
