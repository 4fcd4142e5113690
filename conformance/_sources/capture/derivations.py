"""What PyTensor made of a graph before it was compiled: gradients, and rewrites by `rewrite_graph`.

A fault there is the same on every backend, so no comparison of backends can show it. Each result is
marked when it is made. If a marked node is later compiled, it is held to what it was made from.
"""

import contextlib
import inspect
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, wraps
from itertools import count
from typing import Any, Literal

import pytensor
import pytensor.graph.rewriting.utils
from pytensor.gradient import DisconnectedInputError, NullTypeGradError, disconnected_grad

from conformance._data.errors import first_line
from conformance._data.graph import Program, Variable
from conformance._data.observation import Compiled, Failure
from conformance._data.status import Role
from conformance._execution.graphs import ops
from conformance._execution.graphs.gradient_rules import is_a_missing_rule
from conformance._execution.graphs.ops import roots_of
from conformance._execution.graphs.pickled import copied
from conformance._execution.graphs.releases import ancestors, toposort
from conformance._sources.capture.gradients import (
    CostCopy,
    directional_program,
    effective_cost,
    gradient_program,
    intermediate_program,
)
from conformance._sources.capture.recording import Recording, caller_of_pytensor, replace_everywhere
from conformance._sources.capture.records import Linked

# A result has the first of these that lies behind it.
_ROLES: tuple[Role, ...] = ("draws", "gradient", "log-density")


def _is_a_refusal(error: Exception, role: Role, raised_by: str) -> bool:
    """PyTensor or PyMC says that there is no such gradient or log-density, or that it was not meant."""
    if isinstance(error, NotImplementedError):
        return is_a_missing_rule(error) if role == "gradient" else raised_by != "_as_tensor_variable"
    return isinstance(error, DisconnectedInputError | NullTypeGradError)


@dataclass(eq=False)
class Derivation:
    kind: Literal["gradient", "rewrite", "log-density", "formula"]
    # What it was made from.
    sources: list[Variable] = field(default_factory=list)
    # What to check, or why it cannot be checked. None where there is nothing to check.
    program: Program | str | None = None
    # What a plug-in needs to know of a log-density or a formula.
    about: Any = None


@dataclass(frozen=True)
class _Mark:
    """On a node's tag, so that a derivation lives as long as its result. It is not pickled."""

    serial: int
    derivation: Derivation

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, ()


class Derivations:
    def __init__(self, recording: Recording) -> None:
        self._recording, self._serial = recording, count()
        # Those whose own rewrites are not meant to change a result.
        self.rewriting_libraries: set[str] = set()
        self._last_cost: CostCopy | None = None
        self._entry_points: set[Any] = set()

    def install(self) -> None:
        self._grad = pytensor.grad
        hooks: dict[str, Callable[..., None]] = {
            "grad": self._of_grad,
            "jacobian": self._of_grad,
            "hessian": self._of_hessian,
            "Lop": self._of_pullback,
            "pullback": self._of_pullback,
            "Rop": self._of_pushforward,
            "pushforward": self._of_pushforward,
        }
        for name, hook in hooks.items():
            if original := vars(pytensor.gradient).get(name):
                self._entry_points.add(original.__code__)
                replace_everywhere(original, self._after(original, hook), "pytensor")
        original = pytensor.graph.rewriting.utils.rewrite_graph
        replace_everywhere(original, self._rewriting(original), "pytensor")

    def mark(self, results: Iterable[Variable], derivation: Derivation) -> None:
        """A node's tag survives cloning, and so `givens` and the joining of inputs."""
        mark = _Mark(next(self._serial), derivation)
        for node in filter(None, (getattr(result, "owner", None) for result in results)):
            node.tag.derivations = (*getattr(node.tag, "derivations", ()), mark)

    def behind(self, results: Sequence[Variable]) -> list[Derivation]:
        found: dict[Derivation, None] = {}
        pending = [list(results)]
        while pending:
            marks = {mark for node in ops.nodes_of(pending.pop()) for mark in _marks_on(node)}
            for derivation in (mark.derivation for mark in sorted(marks, key=lambda mark: mark.serial)):
                if derivation not in found:
                    found[derivation] = None
                    pending.append(derivation.sources)
        return list(found)

    def roles_of(self, results: Sequence[Variable]) -> tuple[Role | None, ...]:
        kinds: dict[Variable, set[str]] = {}
        of_derivation = cache(lambda one: {one.kind, *(other.kind for other in self.behind(one.sources))})
        for node in toposort(list(results)):
            own = [of_derivation(mark.derivation) for mark in _marks_on(node)]
            inherited = [{"draws"} if ops.is_generator(v) else kinds.get(v, set()) for v in node.inputs]
            kinds |= dict.fromkeys(node.outputs, set().union(*own, *inherited))
        found = ({"draws"} if ops.is_generator(result) else kinds.get(result, set()) for result in results)
        return tuple(next((role for role in _ROLES if role in own), None) for own in found)

    @contextlib.contextmanager
    def recording_failure(self, role: Role, function: Any) -> Iterator[None]:
        """An exception from inside `function` is a finding. One from its own lines is about its arguments."""
        try:
            yield
        except Exception as error:
            innermost = [frame for frame, _ in traceback.walk_tb(error.__traceback__)][-1].f_code
            if (
                not _is_a_refusal(error, role, innermost.co_name)
                and innermost not in {function.__code__, *self._entry_points}
                and innermost.co_filename != __file__
            ):
                watched = self._recording.register(Failure.of(error), part=role, only_on=(), roles=(role,))
                self._recording.send(Linked(watched.key, Compiled(Failure.of(error))))
            raise

    def _after(self, original: Any, hook: Callable[..., None]) -> Any:
        signature = inspect.signature(original)

        @wraps(original)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            if self._recording.thread.busy:
                return original(*args, **kwargs)
            given = signature.bind(*args, **kwargs).arguments
            with self._recording.unwatched():
                with self.recording_failure("gradient", original):
                    result = original(*args, **kwargs)
                try:
                    first, wrt, *rest = given.values()
                    ops.mark_holds_of_gradient_rules(_listed(result), _variables_in(list(given.values())))
                    if given.get("known_grads") or given.get("consider_constant"):
                        first = effective_cost(
                            first, given.get("known_grads") or {}, given.get("consider_constant") or ()
                        )
                    hook(_listed(result), first, wrt, *rest)
                except Exception as error:  # the program must not fail for being watched
                    reason = f"its cost could not be recorded: {first_line(error)}"
                    self.mark(_listed(result), Derivation("gradient", program=reason))
            return result

        return wrapper

    def _of_grad(self, gradients: list[Variable], cost: Variable, wrt: Any, *_: Any) -> None:
        if self._last_cost is None or self._last_cost.original is not cost:
            self._last_cost = CostCopy(cost)
        program = gradient_program(self._last_cost, _listed(wrt), gradients)
        self.mark(gradients, Derivation("gradient", [cost], program))
        for variable, gradient in zip(_listed(wrt), gradients, strict=True):
            if variable.owner:
                program = intermediate_program(cost, variable, gradient)
                self.mark([gradient], Derivation("gradient", [cost], program))

    def _of_pushforward(self, slopes: list[Variable], outputs: Any, wrt: Any, tangents: Any, *_: Any) -> None:
        directions = dict(zip(_listed(wrt), _listed(tangents), strict=True))
        for slope, output in zip(slopes, _listed(outputs), strict=True):
            self.mark(
                [slope], Derivation("gradient", [output], directional_program(output, directions, slope))
            )

    def _of_hessian(self, hessians: list[Variable], cost: Variable, wrt: Any, *_: Any) -> None:
        for hessian, variable in zip(hessians, _listed(wrt), strict=True):
            ops.mark_holds_of_gradient_rules([gradient := self._grad(cost, variable)], [cost])
            self._of_grad([hessian], gradient, variable)

    def _of_pullback(self, gradients: list[Variable], outputs: Any, wrt: Any, weights: Any, *_: Any) -> None:
        moving = set(_listed(wrt))
        held = [disconnected_grad(w) if moving & set(ancestors([w])) else w for w in _listed(weights)]
        pairs = zip(_listed(outputs), held, strict=True)
        self._of_grad(gradients, sum((output * weight).sum() for output, weight in pairs), wrt)

    def _rewriting(self, original: Any) -> Any:
        @wraps(original)
        def wrapper(graph: Any, *args: Any, **kwargs: Any) -> Any:
            before, self._last_cost = _listed(graph), None  # it may change that cost in place
            # A user's own rewrite may well be meant to change the result.
            library = (
                caller_of_pytensor().f_globals.get("__name__", "").partition(".")[0]
                in self.rewriting_libraries
            )
            custom = (kwargs.get("custom_rewrite") or args[1:2]) and not library
            if (
                self._recording.thread.busy
                or custom
                or not all(isinstance(v, pytensor.graph.Variable) for v in before)
            ):
                return original(graph, *args, **kwargs)
            before = copied(before)
            with self._recording.unwatched():
                result = original(graph, *args, **kwargs)
            after = copied(_listed(result))
            program = None if ops.is_random(before) else Program(roots_of(before), after, as_written=before)
            self.mark(_listed(result), Derivation("rewrite", before, program))
            return result

        return wrapper


def _marks_on(node: Any) -> list[_Mark]:
    return [mark for mark in getattr(node.tag, "derivations", ()) if isinstance(mark, _Mark)]


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _variables_in(arguments: Any) -> list[Variable]:
    if isinstance(arguments, dict):
        return _variables_in(list(arguments.items()))
    if isinstance(arguments, list | tuple):
        return [variable for argument in arguments for variable in _variables_in(argument)]
    return [arguments] if isinstance(arguments, pytensor.graph.Variable) else []
