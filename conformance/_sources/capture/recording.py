"""Writes down graphs, their inputs and their results for the hooks of this package."""

import contextlib
import os
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import pytensor
from pytensor.compile.mode import Mode
from pytensor.compile.sharedvalue import SharedVariable

from conformance._data.errors import first_line
from conformance._data.graph import Argument, Program, Sample, Variable
from conformance._data.locations import PACKAGE
from conformance._data.observation import Compiled, Failure, Outcome
from conformance._data.row import Row
from conformance._data.status import Purpose, Role
from conformance._execution.adapters.registry import backend_named
from conformance._execution.calling import Observer
from conformance._execution.graphs.configuration import changed_settings
from conformance._execution.graphs.ops import is_generator, is_random
from conformance._execution.graphs.pickled import Pickled, copied, detached
from conformance._execution.graphs.releases import graph_inputs
from conformance._execution.processes.spool import Spool
from conformance._sources.capture.calls import Calls
from conformance._sources.capture.live import Handed, LiveFunction
from conformance._sources.capture.records import (
    Activity,
    CapturedCall,
    CapturedFunction,
    Gap,
    Occasion,
    Owed,
    Record,
    Returned,
)
from conformance._sources.capture.screen import LARGE
from conformance._sources.capture.structure import Structures
from conformance._sources.capture.suites import current_test

# Graphs, with those derived from functions: 500 fits have about so many.
GRAPHS = 5000
GRAPHS_PER_TEST = 100
BYTES_PER_CALL = 256 * 2**20


@dataclass(eq=False)
class Watched:
    """A graph that has been written down, and takes samples."""

    record: CapturedFunction
    # The program's own variables, in the order of a sample; and a copy of the graph as written.
    inputs: list[Variable] = field(default_factory=list)
    program: Program | None = None
    compiled: Compiled = field(default_factory=Compiled)
    # The program's `Function`; and what a sampler was handed in its place, which takes every input.
    function: Any = None
    handed: Callable[..., Sequence[Any]] | None = None
    # What its `givens` put in the place of these variables.
    givens: dict[Variable, Variable] = field(default_factory=dict)
    # The values of shared variables, where the function does not read them when it is called.
    frozen: dict[Variable, Any] = field(default_factory=dict)
    # Graphs that lie behind it: its gradients, its rewrites, its terms.
    derived: list["Watched"] = field(default_factory=list)
    # Of such a graph: the key of the first function that held it.
    first_function: int | None = None
    # None until it has a sample; then whether it is within the limits.
    admitted: bool | None = None
    # A plug-in's, which makes further rows from the function's calls; and the role that those speak of.
    further_judge: Callable[[Sequence[Sample], Occasion | None], Sequence[Row]] | None = None
    further_role: Role | None = None
    # A plug-in's too: it may say more of a row that has an error, given the sample.
    explain: Callable[[Row, Sample], Row] | None = None
    # Whatever else the plug-in knows of it.
    about: Any = None
    _substitutes: Callable[..., list[Any]] | None = None

    @property
    def key(self) -> int:
        return self.record.key

    @cached_property
    def is_large(self) -> bool:
        """Then each sample takes the referee long."""
        roots = graph_inputs(self.program.everything) if self.program else ()
        values = (
            v.get_value(borrow=True) if isinstance(v, SharedVariable) else getattr(v, "data", None)
            for v in roots
        )
        return any(getattr(value, "size", 0) > LARGE for value in values)

    def observer(self, program: Program) -> Observer:
        """Calls the program's own function, for a build of its graph."""
        adapter = backend_named(self.record.backend or "py")
        return (
            Handed(program, adapter, self.handed)
            if self.handed
            else LiveFunction(program, adapter, self.function)
        )

    def debt(self, occasion: Occasion | None) -> Owed | None:
        """What its further judge owes for a call. A sampler's variables are judged when it returns."""
        if not self.further_role or (occasion and occasion.is_search):
            return None
        return self.owed(occasion, self.further_role)

    def owed(self, occasion: Occasion | None, role: Role) -> Owed:
        if occasion:
            return Owed((self.key, occasion.key), occasion.line, occasion.purpose, role)
        return Owed((self.key, 0), self.record.line, None, role)

    def is_judged_here(self, occasion: Occasion | None) -> bool:
        """A forked child judges only what it made, or what its own sampler used."""
        return was_made_here(self.key) or (occasion is not None and was_made_here(occasion.key))

    def values_in(self, values: Sequence[Any]) -> dict[Variable, Any]:
        """Of one call: by its inputs, and by the variables that its `givens` replaced."""
        given = dict(zip(self.inputs, values, strict=True))
        if not self.givens:
            return given
        if self._substitutes is None:
            plain = {variable: variable.type() for variable in self.inputs}
            self._substitutes = pytensor.function(
                list(plain.values()),
                copied(list(self.givens.values()), plain),
                Mode("py", None),
                on_unused_input="ignore",
            )
        found = zip(self.givens, self._substitutes(*values), strict=True)
        return given | {variable: variable.type.filter(x, allow_downcast=True) for variable, x in found}


def was_made_here(key: int) -> bool:
    return key >> 32 == os.getpid()


class _PastLimit(Exception):
    """The message says which."""


class _OfThread(threading.local):
    # Ops and the hooks compile and call functions of their own. Those are not the user's.
    busy = False
    occasion: Occasion | None = None


class Recording:
    def __init__(
        self, line_in: Callable[[Any], str | None], records: Spool[Record], activity: Activity
    ) -> None:
        """`line_in` names a frame's line, if the frame is the program's own."""
        self._line_in, self.send, self.activity = line_in, records.append, activity
        self.calls, self.thread, self._serial = Calls(records.folder), _OfThread(), count(1)
        self._admitted: Counter[str | None] = Counter()
        self._occasions: Counter[tuple[str, Purpose]] = Counter()
        self._structures = Structures()
        self.made: WeakValueDictionary[int, Watched] = WeakValueDictionary()
        # By the occasion: the graphs that it made or used, which are kept alive until it has been judged.
        self.kept: dict[Occasion | None, dict[Watched, None]] = {None: {}}
        # By key: how many calls a function had outside any occasion.
        self.counts: Counter[int] = Counter()

    @contextlib.contextmanager
    def unwatched(self, busy: bool = True) -> Iterator[None]:
        before, self.thread.busy = self.thread.busy, busy
        try:
            yield
        finally:
            self.thread.busy = before

    def new_key(self) -> int:
        return os.getpid() << 32 | next(self._serial)

    def new_occasion(self, purpose: Purpose) -> Occasion:
        self._occasions[line := self.line(), purpose] += 1
        self.send(occasion := Occasion(self.new_key(), line, purpose, self._occasions[line, purpose]))
        self.kept[occasion] = {}
        return occasion

    @contextlib.contextmanager
    def during(self, occasion: Occasion) -> Iterator[None]:
        before, self.thread.occasion = self.thread.occasion, occasion
        try:
            yield
        finally:
            self.thread.occasion = before

    def register(self, program: Program | str | Failure, **details: Any) -> Watched:
        """A text or a failure in place of the program says why there is none."""
        recipe: Any = program
        copy = None
        try:
            if isinstance(program, Program):
                # Now, because rewriting changes the graph in place.
                recipe = Pickled.of(copy := detached(program, own_storage=True))
        except Exception as error:
            recipe = f"its graph cannot be pickled: {first_line(error)}"
        if (test := current_test()) and isinstance(program, Program):
            with contextlib.suppress(Exception):  # then it counts as unlike any other
                details["structure"] = self._structures.digest_of(program)
        occasion = self.thread.occasion
        record = CapturedFunction(
            self.new_key(), self.line(), recipe, changed_settings(), occasion=occasion, test=test, **details
        )
        self.send(record)
        watched = Watched(
            replace(record, recipe=None), program.inputs if isinstance(program, Program) else [], copy
        )
        self.made[watched.key] = watched
        self.keep(watched, occasion)
        return watched

    def keep(self, watched: Watched, occasion: Occasion | None) -> None:
        if occasion in self.kept and not watched.record.test:
            self.kept[occasion][watched] = None

    def record(
        self,
        watched: Watched,
        occasion: Occasion | None,
        name: str,
        values: Sequence[Any],
        number: int = 0,
        tried: bool = False,
    ) -> CapturedCall | None:
        """None where it is past a limit, which is then told."""
        try:
            self._require_within_limits(watched, values)
            sample = Sample(
                occasion.named(name) if occasion else name,
                tuple(map(Argument.of, values)),
                tried_by_sampler=tried,
            )
            self.calls.of(watched.key, occasion).append(call := CapturedCall(self.new_key(), sample, number))
        except Exception as error:
            reason = (
                str(error)
                if isinstance(error, _PastLimit)
                else f"its inputs cannot be recorded: {first_line(error)}"
            )
            if role := next(filter(None, watched.record.roles), None):
                self.send(watched.owed(occasion, role).row(reason))
            self.send(Gap(f"a call of {watched.record.place(occasion)}: {reason}.", fatal=True))
            return None
        self.keep(watched, occasion)
        if debt := watched.debt(occasion):
            self.send(debt)
        return call

    def record_outcome(
        self, watched: Watched, occasion: Occasion | None, call: CapturedCall, outcome: Outcome, number: int
    ) -> None:
        self.calls.of(watched.key, occasion).append(Returned(call.token, outcome, number))

    def pass_on(
        self,
        function: Watched,
        occasion: Occasion | None,
        name: str,
        values: Sequence[Any],
        to: Sequence[Watched],
        tried: bool = False,
    ) -> None:
        """Gives one call's values to graphs that lie behind the function. One that gets none is told of."""
        with contextlib.suppress(Exception):  # if a substitute raises, so does the call
            known = function.values_in(values) if to else {}
            for derived in to:
                if (own := values_for(derived, known)) is not None:
                    # Two functions may hold one gradient, and each counts its own calls.
                    is_first = derived.first_function == function.key
                    self.record(
                        derived,
                        occasion,
                        name if is_first else f"{function.record.place()}:{name}",
                        own,
                        tried=tried,
                    )

    def line(self) -> str:
        """The running test, or else the innermost line of the program itself, or else PyTensor's caller."""
        lines = filter(None, map(self._line_in, _frames()))
        return current_test() or next(lines, None) or _place(caller_of_pytensor())

    def programs_frame(self) -> Any:
        """The innermost, if there is one."""
        return next(filter(self._line_in, _frames()), None)

    def _require_within_limits(self, watched: Watched, values: Sequence[Any]) -> None:
        test = watched.record.test
        if watched.admitted is None:
            self._admitted[test] += 1
            watched.admitted = self._admitted[test] <= (GRAPHS_PER_TEST if test else GRAPHS)
        if not watched.admitted:
            raise _PastLimit(
                f"it is past the limit of {GRAPHS_PER_TEST} graphs a test"
                if test
                else f"it is past the limit of {GRAPHS} graphs"
            )
        if sum(getattr(value, "nbytes", 0) for value in values) > BYTES_PER_CALL:
            raise _PastLimit(f"it has over {BYTES_PER_CALL >> 20} MiB of inputs")


def values_for(watched: Watched, known: Mapping[Variable, Any]) -> list[Any] | None:
    """A shared variable that is not among those known has its present value. None if another is missing."""
    known = {**known, **watched.frozen}
    if not watched.program or not all(v in known or isinstance(v, SharedVariable) for v in watched.inputs):
        return None
    return [known[v] if v in known else value_of(v) for v in watched.inputs]


def being_compiled(argument: str) -> Any:
    """Of the enclosing call of `pytensor.function`, which compiles a copy of the author's graph."""
    calls = (frame for frame in _frames() if frame.f_code is pytensor.function.__code__)
    return next((frame.f_locals.get(argument) for frame in calls), None)


def outputs_being_compiled() -> list[Any]:
    given = being_compiled("outputs")
    return [getattr(one, "variable", one) for one in (given if isinstance(given, list | tuple) else [given])]


def givens_being_compiled() -> dict[Variable, Variable]:
    """Less any that would draw from a generator."""
    givens = being_compiled("givens")
    pairs = dict(givens) if isinstance(givens, dict | list | tuple) else {}
    substitutes = {
        old: new if isinstance(new, pytensor.graph.Variable) else old.type.make_constant(new)
        for old, new in pairs.items()
    }
    return {old: new for old, new in substitutes.items() if not is_random([new])}


def value_of(shared: SharedVariable) -> Any:
    value = shared.get_value(borrow=True)
    # JAX and MLX keep a key in a generator's place.
    keyed = is_generator(shared) and not isinstance(value, np.random.Generator)
    return np.random.default_rng(0) if keyed else shared.type.filter(value, allow_downcast=True)


def caller_of_pytensor() -> Any:
    inside = (str(Path(pytensor.__file__).parent), str(PACKAGE))
    return next(frame for frame in _frames() if not frame.f_code.co_filename.startswith(inside))


def _frames() -> Iterator[Any]:
    frame: Any = sys._getframe()
    while frame:
        yield frame
        frame = frame.f_back


def _place(frame: Any) -> str:
    return f"{Path(frame.f_code.co_filename).name}:{frame.f_lineno}"


def replace_everywhere(original: Any, replacement: Any, *packages: str) -> None:
    """A function may already have been imported by name into other modules of these packages."""
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] in packages:
            for attribute in [key for key, value in vars(module).items() if value is original]:
                setattr(module, attribute, replacement)
