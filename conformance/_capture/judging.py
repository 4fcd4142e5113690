"""Has a PyMC model's variables judged while the program runs, and notes how their author wrote them."""

import contextlib
import inspect
import random
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial, wraps
from typing import TYPE_CHECKING, Any, get_args

import numpy as np
import wrapt
from pytensor.compile.sharedvalue import SharedVariable

from conformance._capture.derivations import Derivation, Derivations
from conformance._capture.recording import FUNCTIONS_PER_LINE, Recording, replace_everywhere
from conformance._capture.records import Doing, Gap, JudgedVariable
from conformance._model.errors import first_line
from conformance._model.graph import Variable
from conformance._model.variables import Blame
from conformance._pymc import posterior
from conformance._pytensor.ops import roots_of

if TYPE_CHECKING:
    from conformance._densities.assessment import Assessment
    from conformance._densities.model import ModelJudge
    from conformance._densities.reading import Reader

# Takes a call's number and the value of each input.
CallJudge = Callable[[int, Mapping[Variable, Any]], Sequence[Blame]]
# Each judgement of draws takes thousands of its own.
_CALLS_DRAWN_FROM = (1, 16)


class Judging:
    def __init__(self, recording: Recording, derivations: Derivations) -> None:
        self._recording, self._derivations = recording, derivations
        self._last: tuple[object, ModelJudge] | None = None
        self._occasions = Counter[str]()

    @cached_property
    def _reader(self) -> "Reader":
        from conformance._densities.reading import Reader

        return Reader()

    def install(self) -> None:
        wrapt.register_post_import_hook(self._hook_classes, "pymc.distributions")
        wrapt.register_post_import_hook(self._hook_formulas, "pymc.logprob.basic")

    def at_points(
        self, model: Any, points: Mapping[str, posterior.Point], line: str
    ) -> Mapping[str, Sequence[Blame]]:
        """By the name of the point: the variables that spoil it."""
        self._occasions[line] += 1
        if points and self._occasions[line] <= FUNCTIONS_PER_LINE:
            with self._at_work(line):
                found = self._judge_of(model).judge({**points, **posterior.starts(model)})
                self._send(found.assessments, line)
                return found.blames
        return {}

    def of_log_density(self, derivation: Derivation, line: str) -> CallJudge:
        """For a function that holds it. Variables that the call gives no value are at their initial one."""
        model = derivation.model

        def judge(number: int, values: Mapping[Variable, Any]) -> Sequence[Blame]:
            with self._at_work(line):
                start = {} if all(v in values for v in model.value_vars) else model.initial_point(0)
                point = start | {v.name: values[v] for v in model.value_vars if v in values}
                found = self._judge_of(model).judge({f"call_{number}": point}, derivation.terms, number == 1)
                self._send(found.assessments, line)
                return found.blames[f"call_{number}"]
            return ()

        return judge

    def of_draws(self, inputs: list[Variable], outputs: list[Variable], line: str) -> CallJudge:
        from conformance._densities.forward import DrawsJudge

        def judge(number: int, values: Mapping[Variable, Any]) -> Sequence[Blame]:
            if number in _CALLS_DRAWN_FROM:
                with self._at_work(line):
                    judge = DrawsJudge(inputs, outputs, self._reader)
                    self._send(judge.judge(f"call_{number}", [values[v] for v in inputs]), line)
            return ()

        return judge

    def of_formulas(self, formulas: Sequence[Any], inputs: list[Variable], line: str) -> CallJudge:
        from conformance._densities.formulas import judge_formulas

        def judge(number: int, values: Mapping[Variable, Any]) -> Sequence[Blame]:
            with self._at_work(line):
                given = [
                    formula
                    for formula in formulas
                    if all(v in inputs or isinstance(v, SharedVariable) for v in roots_of([formula.result]))
                ]
                samples = {f"call_{number}": [values[v] for v in inputs]}
                found = list(judge_formulas(given, self._reader, inputs, samples))
                self._send(found, line)
                return [Blame(one.title, f.imitated_by) for one in found for f in one.findings]
            return ()

        return judge

    def _judge_of(self, model: Any) -> "ModelJudge":
        from conformance._densities.model import ModelJudge

        state = model, [*model.basic_RVs], [*model.potentials], [*model.value_vars]
        if self._last is None or self._last[0] != state:
            formulas = [one.formula for one in self._derivations.behind(model.potentials) if one.formula]
            self._last = state, ModelJudge(model, self._reader, formulas)
        return self._last[1]

    def _send(self, assessments: Iterable["Assessment"], line: str) -> None:
        for assessment in assessments:
            self._recording.send(JudgedVariable(assessment.row(line, self._recording.purpose)))

    @contextlib.contextmanager
    def _at_work(self, line: str) -> Iterator[None]:
        """The program goes on whatever happens here, and its time limit does not run."""
        from conformance._densities.evaluation import in_python

        recording, before = self._recording, self._recording.activity.current
        recording.activity.set(Doing.SAMPLING)
        # A user's `random` may draw from these.
        states = np.random.get_state(), random.getstate()
        try:
            with recording.unwatched(), in_python():
                yield
        except Exception as error:
            recording.send(Gap(f"the variables of {line}: {first_line(error)}", fatal=True))
        finally:
            np.random.set_state(states[0])
            random.setstate(states[1])
            recording.activity.set(*before)

    def _hook_classes(self, module: Any) -> None:
        from conformance._distributions.named import NAMES

        for name in NAMES:
            if owner := vars(module).get(name):
                noting = partial(self._noting, name, owner, inspect.signature(owner.dist))
                owner.dist = classmethod(noting(owner.dist.__func__, skipped=0))
                # The others register what their `dist` gives.
                if not issubclass(owner, module.Distribution):
                    owner.__new__ = staticmethod(noting(owner.__new__, skipped=1))

    def _noting(
        self, name: str, owner: type, signature: inspect.Signature, original: Any, skipped: int
    ) -> Any:
        @wraps(original)
        def wrapper(cls: type, /, *args: Any, **kwargs: Any) -> Any:
            variable = original(cls, *args, **kwargs)
            # A subclass may mean something else by its arguments. Without a note, the Op tells the law.
            if cls is owner and not self._recording.busy:
                with self._recording.unwatched(), contextlib.suppress(Exception):
                    given = signature.bind(*args[skipped:], **kwargs).arguments
                    if "args" not in given:
                        self._reader.note(variable, name, {**given.pop("kwargs", {}), **given})
            return variable

        return wrapper

    def _hook_formulas(self, module: Any) -> None:
        from conformance._model.variables import FunctionName

        for quantity in set(get_args(FunctionName)) & vars(module).keys():
            original = getattr(module, quantity)
            replace_everywhere(original, self._marking(original, quantity), "pymc")

    def _marking(self, original: Any, quantity: Any) -> Any:
        @wraps(original)
        def wrapper(rv: Any, value: Any, *args: Any, **kwargs: Any) -> Any:
            result = original(rv, value, *args, **kwargs)
            caller = sys._getframe(1).f_globals.get("__name__", "").partition(".")[0]
            if not self._recording.busy and caller not in ("pymc", "pymc_extras"):
                from conformance._densities.formulas import Formula

                formula = Formula.of(quantity, rv, value, result)
                self._derivations.mark([result], Derivation("formula", formula=formula))
            return result

        return wrapper
