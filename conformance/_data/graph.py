"""What every source hands on: a way to build a graph, and samples to feed it."""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol

import numpy as np

from conformance._data.observation import Compiled, Outcome
from conformance._data.row import Row, Topic
from conformance._data.status import REFERENCE, Link, Purpose, Role, compiled, reference_for

Variable = Any
# No PyMC model is compiled with these linkers, and the reference and the referee run the same code.
_NOT_FOR_MODELS = ("c", "py")


@dataclass(frozen=True)
class Argument:
    """A value with its memory layout, which both copying and pickling would tidy away."""

    value: Any
    # Axes from the slowest to the fastest in memory, and the step taken along each axis.
    order: tuple[int, ...] = ()
    steps: tuple[int, ...] = ()

    @classmethod
    def of(cls, value: Any) -> "Argument":
        if not isinstance(value, np.ndarray):
            return cls(copy.deepcopy(value))
        tidy = np.array(value, order="C")
        if value.flags.c_contiguous:
            return cls(tidy)
        order = sorted(range(value.ndim), key=lambda axis: -abs(value.strides[axis]))
        steps, packed = [1] * value.ndim, value.itemsize
        for axis in reversed(order):
            stride = value.strides[axis]
            if value.shape[axis] > 1 and stride:
                steps[axis] = (1 if abs(stride) == packed else 2) * (1 if stride > 0 else -1)
                packed = abs(stride) * value.shape[axis]
        return cls(tidy, tuple(order), tuple(steps))

    def fresh(self) -> Any:
        """A new copy, laid out as the original was."""
        if not self.order:
            return copy.deepcopy(self.value)
        lengths = [self.value.shape[axis] * abs(self.steps[axis]) for axis in self.order]
        # The gaps hold a value that shows if they are read.
        buffer = np.full(lengths, 77).astype(self.value.dtype).transpose(np.argsort(self.order))
        view = buffer[tuple(slice(None, None, step) for step in self.steps)]
        view[...] = self.value
        return view


@dataclass(frozen=True)
class Sample:
    name: str
    arguments: tuple[Argument, ...]
    must_raise: bool = False
    # How often to call with it. A fault may show only on a later call.
    calls: int = 4
    # Its case did not ask for these lengths, and may be unable to take them.
    lengthened: bool = False
    # Of a derivative: the arguments whose elements replace those at which there is none.
    where_not_smooth: tuple[Argument, ...] = ()
    # A sampler tried this point on its way, perhaps far from the posterior.
    tried_by_sampler: bool = False
    # What the program's own function gave for it.
    returned: Outcome | None = None
    # The referee stops as soon as it has confirmed that. Such a run may confirm, and never convicts.
    brief: bool = False

    def fresh(self) -> list[Any]:
        return [argument.fresh() for argument in self.arguments]


@dataclass
class Program:
    """A built PyTensor graph. `inputs` holds explicit and shared variables in the order of a sample."""

    inputs: list[Variable]
    outputs: list[Variable]
    updates: list[tuple[Variable, Variable]] = field(default_factory=list)
    # Rewrites that the program asked for on top of its backend's own.
    including: tuple[str, ...] = ()
    excluding: tuple[str, ...] = ()
    subject: tuple[str, ...] = ()
    expect: Callable[[Sequence[Any]], list[Any]] | None = None
    # The expectation of a random graph: from a sample's values, right results of one call after another.
    sampler: Callable[[Sequence[Any]], Iterator[list[Any]]] | None = None
    # Where the outputs are a gradient: the cost, and the positions of the inputs it is taken in.
    cost: Variable | None = None
    wrt: tuple[int, ...] = ()
    # The values that the cost weights. The weights are the last inputs, in the same order.
    weighted: list[Variable] = field(default_factory=list)

    # By position: inputs that a reader knows through a link, such as `exp` of one on the log scale.
    links: Mapping[int, Link] = field(default_factory=dict)
    # The gradient is to be taken by the backend's own differentiation of the cost, where it has one.
    by_autodiff: bool = False
    # Where the outputs were rewritten before they were compiled: what they were before.
    as_written: list[Variable] = field(default_factory=list)

    def for_referee(self) -> "Program":
        return replace(self, outputs=self.as_written or self.outputs, as_written=[])

    @property
    def everything(self) -> list[Variable]:
        """The results, and what they are held to."""
        return [*self.results, *self.as_written, *([] if self.cost is None else [self.cost])]

    @property
    def results(self) -> list[Variable]:
        return [*self.outputs, *(new for _, new in self.updates)]


def is_meant_for(backends: Sequence[str], only_on: tuple[str, ...] | None) -> bool:
    return set(only_on or ()) <= {*backends, *map(compiled, backends)}


def runs_on(backend: str, only_on: tuple[str, ...] | None, topic: Topic | None) -> bool:
    if topic and backend in _NOT_FOR_MODELS:
        return False
    if only_on is None or compiled(backend) in (only_on or [REFERENCE]):
        return True
    return backend in (*only_on, *map(reference_for, only_on))


class Recipe(Protocol):
    """Travels to a worker process by pickle and builds the graph there."""

    def build(self) -> Program: ...

    @property
    def content_key(self) -> str | None:
        """Digest of all that it depends on besides PyTensor, where that is known."""


@dataclass(frozen=True)
class WithoutRewrite:
    """The same graph, to be compiled with one rewrite turned off."""

    recipe: Recipe
    name: str
    content_key = None

    def build(self) -> Program:
        program = self.recipe.build()
        return replace(program, excluding=(*program.excluding, self.name))


@dataclass(frozen=True)
class Graph:
    id: str
    recipe: Recipe
    samples: tuple[Sample, ...]
    rerun: str = ""
    family: str = ""
    source: str | None = None
    # Why it is not to be run here.
    not_run: str | None = None
    # Maps results to the part of them that is the same in every right answer.
    determined: Callable[..., Any] | None = None
    # The expectation holds even where the graph as written loses digits: to full accuracy, or to two digits.
    stable: bool | Literal["roughly"] = False
    # A package that it imports. That may change PyTensor, so its graphs get processes of their own.
    needs: str | None = None
    # An older release of that package is installed, which may lack what the case calls.
    is_for_a_later_release: bool = False
    topic: Topic | None = None
    # A case lists the samples that must raise. Without one, the reference and the referee decide that.
    has_case: bool = True
    # Its id means nothing to a ledger, which knows it by its Ops and dtypes instead.
    matched_by_signature: bool = False
    # A gradient, whose samples still lack the weights of its cost: their shapes are those of its results.
    weighted: bool = False
    # The catalog's edges are still to be laid over its first sample.
    wants_edges: bool = False
    # "quick" or "full" for the shipped catalog.
    tier: str | None = None
    # Its recipe's, kept here since asking for that loads the case, and with it PyTensor.
    content_key: str | None = None
    # PyTensor's settings to run it with, where they are not the defaults.
    settings: Mapping[str, str] = field(default_factory=dict)
    # Of a generated graph: the Ops that it holds and the rewrites that it fires.
    ops: frozenset[str] = frozenset()
    rewrites: frozenset[str] = frozenset()
    # Of a variation: the rewrite that it was offered to.
    suspected: str | None = None
    # Of a program's graph: the backend that the program runs it on, and per result its role and its variable.
    own_backend: str | None = None
    line: str = ""
    purpose: Purpose | None = None
    # How compiling went in the program. With this, its own backend is judged by what the samples returned.
    compiled: Compiled | None = None
    # The rows that were made in the program's process, and the names of the samples that they are of.
    judged_rows: tuple[Row, ...] = ()
    judged_samples: frozenset[str] = frozenset()
    roles: tuple[Role | None, ...] = ()
    variables: tuple[str | None, ...] = ()
    # The backends on which it means anything besides the reference; None for all.
    only_on: tuple[str, ...] | None = None
    # Of a log-density: the graph of its terms, which tells in which variable a fault lies.
    terms: "Graph | None" = None
    # Of a gradient: its cost is a model's log-density.
    of_log_density: bool = False
    # A test compiled it.
    in_suite: bool = False

    @property
    def for_all_backends(self) -> bool:
        """It was made before any backend was chosen, as a gradient is."""
        return self.only_on == ()

    @property
    def of_model(self) -> bool:
        return any(self.roles) and not self.in_suite

    def is_meant_for(self, backends: Sequence[str]) -> bool:
        """One that only a backend means, such as PyMC's initial point in Python, is not run without it."""
        return is_meant_for(backends, self.only_on)

    def runs_on(self, backend: str) -> bool:
        return runs_on(backend, self.only_on, self.topic)

    @classmethod
    def without_case(cls, id: str, recipe: Recipe, samples: Iterable[Sample], **details: Any) -> "Graph":
        return cls(id, recipe, tuple(samples), has_case=False, matched_by_signature=True, **details)
