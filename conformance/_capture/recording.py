"""Writes down graphs and their inputs for the hooks of this package."""

import contextlib
import hashlib
import os
import pickle
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pytensor
from pytensor.compile.mode import Mode
from pytensor.compile.sharedvalue import SharedVariable

from conformance._capture.records import Activity, CapturedCall, CapturedFunction, Gap, Record
from conformance._capture.structure import Structures
from conformance._capture.suites import current_test
from conformance._model.errors import first_line
from conformance._model.graph import Argument, Program, Sample, Variable
from conformance._model.locations import PACKAGE
from conformance._model.observation import Failure
from conformance._model.status import Purpose
from conformance._model.variables import Blame
from conformance._pytensor.configuration import changed_settings
from conformance._pytensor.ops import is_generator, is_random
from conformance._pytensor.pickled import Pickled, detached

FUNCTIONS_PER_LINE = 20
FUNCTIONS = 200
FUNCTIONS_PER_TEST = 100
BYTES_PER_CALL = 256 * 2**20


@dataclass
class Watched:
    """A graph that has been written down, and takes samples."""

    key: int
    place: str
    # The program's own variables, in the order of a sample.
    inputs: list[Variable]
    backend: str | None = None
    in_test: bool = False
    # What its `givens` put in the place of these variables.
    givens: dict[Variable, Variable] = field(default_factory=dict)
    # Graphs that get the same values: its gradients, its rewrites, its terms.
    derived: list["Watched"] = field(default_factory=list)
    # Of such a graph: the key of the first function that held it.
    first_function: int | None = None
    # None until it has a sample; then whether it is within the limits.
    admitted: bool | None = None
    last_recorded: bytes = b""
    # Judges a model's variables at a call, given its number and its values.
    judge: Callable[[int, Sequence[Any]], Sequence[Blame]] | None = None


class Recording:
    def __init__(
        self, line_in: Callable[[Any], str | None], send: Callable[[Record], object], activity: Activity
    ) -> None:
        """`line_in` names a frame's line, if the frame is the program's own."""
        self._line_in, self.send, self.activity = line_in, send, activity
        self._thread, self._serial = threading.local(), count(1)
        self._admitted: Counter[str] = Counter()
        self._admitted_outside_tests, self._structures = 0, Structures()
        # By the vector into which PyMC has joined a model's variables: each of them, as a part of it.
        self.joined: dict[Variable, dict[Variable, Variable]] = {}
        # While a sampler runs: all that it has had written down, to be given the points of its posterior.
        self.awaiting_points: list[Watched] | None = None
        self.purpose: Purpose | None = None

    @property
    def busy(self) -> bool:
        """Ops and the hooks compile and call functions of their own. Those are not the user's."""
        return getattr(self._thread, "busy", False)

    @contextlib.contextmanager
    def unwatched(self) -> Iterator[None]:
        before, self._thread.busy = self.busy, True
        try:
            yield
        finally:
            self._thread.busy = before

    @contextlib.contextmanager
    def doing(self, purpose: Purpose) -> Iterator[None]:
        """What a sampler draws on its way, such as SMC's start, is a part of its own purpose."""
        before, self.purpose = self.purpose, self.purpose or purpose
        try:
            yield
        finally:
            self.purpose = before

    def register(self, program: Program | str | Failure, place: str, **details: Any) -> Watched:
        """A text or a failure in place of the program says why there is none."""
        try:
            # Now, because rewriting changes the graph in place.
            recipe = Pickled.of(detached(program)) if isinstance(program, Program) else program
        except Exception as error:
            recipe = f"its graph cannot be pickled: {first_line(error)}"
        key = os.getpid() << 32 | next(self._serial)
        if (test := current_test()) and isinstance(program, Program):
            with contextlib.suppress(Exception):  # then it counts as unlike any other
                details["structure"] = self._structures.digest_of(program)
        self.send(
            CapturedFunction(
                key, place, recipe, changed_settings(), self.line(), self.purpose, test=test, **details
            )
        )
        inputs = program.inputs if isinstance(program, Program) else []
        watched = Watched(key, place, inputs, details.get("backend"), in_test=bool(test))
        if self.awaiting_points is not None:
            self.awaiting_points.append(watched)
        return watched

    def record(
        self,
        watched: Watched,
        name: str,
        values: Sequence[Any],
        number: int = 0,
        tried: bool = False,
        blames: Sequence[Blame] = (),
    ) -> None:
        if not self.admits(watched):
            return
        if sum(getattr(value, "nbytes", 0) for value in values) > BYTES_PER_CALL:
            self.send(
                Gap(f"{watched.place}: a call with over {BYTES_PER_CALL >> 20} MiB of inputs is left out.")
            )
            return
        try:
            arguments = tuple(map(Argument.of, values))
            content = pickle.dumps([a for a in arguments if not isinstance(a.value, np.random.Generator)])
        except Exception as error:
            self.send(Gap(f"{watched.place}: the inputs of a call cannot be pickled: {first_line(error)}"))
            return
        if (mark := hashlib.sha256(content).digest()) != watched.last_recorded:
            watched.last_recorded = mark
            tried = tried or (bool(number) and self.awaiting_points is not None)
            self.send(
                CapturedCall(
                    watched.key, Sample(name, arguments, tried_by_sampler=tried, blames=tuple(blames)), number
                )
            )
            given = dict(zip(watched.inputs, values, strict=False))
            # A point of a posterior is given to each graph directly.
            for derived in watched.derived if number else ():
                # If a substitute raises, so does the call. The derived graph is then listed as not checked.
                with contextlib.suppress(Exception):
                    values = [value_in_call(v, watched, given) for v in derived.inputs]
                    # Two functions may hold one gradient, and each counts its own calls.
                    own = name if derived.first_function == watched.key else f"{watched.place}:{name}"
                    self.record(derived, own, values, tried=tried, blames=blames)

    def line(self) -> str:
        """The running test, or else the innermost line of the program itself, or else PyTensor's caller."""
        lines = filter(None, map(self._line_in, _frames()))
        return current_test() or next(lines, None) or _place(caller_of_pytensor())

    def admits(self, watched: Watched) -> bool:
        """Whether it is within the limits."""
        if watched.admitted is None:
            watched.admitted = self._admit(watched)
        return watched.admitted

    def _admit(self, watched: Watched) -> bool:
        count = self._admitted[watched.place]
        if watched.in_test:
            full, limits = count >= FUNCTIONS_PER_TEST, f"{FUNCTIONS_PER_TEST} a test"
        else:
            full = count >= FUNCTIONS_PER_LINE or self._admitted_outside_tests >= FUNCTIONS
            limits = f"{FUNCTIONS_PER_LINE} a line and {FUNCTIONS} in all"
        if full:
            self.send(Gap(f"{watched.place}: functions beyond the limits ({limits}) were not checked."))
            return False
        self._admitted[watched.place] += 1
        self._admitted_outside_tests += not watched.in_test
        return True


def value_in_call(variable: Variable, function: Watched, given: dict[Variable, Any]) -> Any:
    if variable in function.givens:
        explicit = [v for v in given if not isinstance(v, SharedVariable)]
        substitute = pytensor.function(
            explicit, function.givens[variable], Mode("py", None), on_unused_input="ignore"
        )
        return variable.type.filter(substitute(*map(given.get, explicit)), allow_downcast=True)
    return given[variable] if variable in given else value_of(variable)


def being_compiled(argument: str) -> Any:
    """Of the enclosing call of `pytensor.function`, which compiles a copy of the author's graph."""
    calls = (frame for frame in _frames() if frame.f_code is pytensor.function.__code__)
    return next((frame.f_locals.get(argument) for frame in calls), None)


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
