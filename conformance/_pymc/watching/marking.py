"""Marks each log-density and formula that PyMC derives, and notes how the author wrote each variable."""

import contextlib
import inspect
import sys
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, wraps
from typing import TYPE_CHECKING, Any, get_args
from weakref import WeakSet

import pytensor.graph.replace
import wrapt

from conformance._data.graph import Variable
from conformance._data.variables import FunctionName
from conformance._execution.graphs.ops import roots_of
from conformance._execution.graphs.pickled import copied
from conformance._pymc import models
from conformance._pymc.edits import Call
from conformance._pymc.watching.hooks import hook_functions, is_wrapped, wrapped
from conformance._sources.capture.derivations import Derivation, Derivations
from conformance._sources.capture.recording import Recording, replace_everywhere

if TYPE_CHECKING:
    from conformance._pymc.variables.reading import Reader
    from conformance._pymc.variables.totals import Total


@dataclass(frozen=True)
class LogDensity:
    model: Any
    # The variables and potentials whose terms it has; None for all.
    terms: list[Variable] | None
    # The variables without a value of which it cannot be computed.
    needs: list[Variable]
    # Where PyMC added them up.
    total: "Total | None" = None


def log_densities_in(behind: Sequence[Derivation]) -> list[LogDensity]:
    return [derivation.about for derivation in behind if derivation.kind == "log-density"]


class _OfThread(threading.local):
    is_deriving = False
    # Within a sampler that draws on the unconstrained scale, whatever it asks PyMC for.
    needs_jacobians = False


class Marking:
    def __init__(self, recording: Recording, derivations: Derivations) -> None:
        self._recording, self._derivations, self._thread = recording, derivations, _OfThread()
        self._models: WeakSet[Any] = WeakSet()
        wrapt.register_post_import_hook(self._hook_models, "pymc.model.core")
        wrapt.register_post_import_hook(self._hook_classes, "pymc.distributions")
        wrapt.register_post_import_hook(self._hook_formulas, "pymc.logprob.basic")
        hook_functions(recording, "pymc.logprob.basic", {"conditional_logp": self._deriving_terms})
        vectorize = pytensor.graph.replace.vectorize_graph
        replace_everywhere(vectorize, wrapped(recording, vectorize, self._vectorizing), "pytensor", "pymc")

    @cached_property
    def reader(self) -> "Reader":
        from conformance._pymc.variables.reading import Reader

        return Reader()

    @contextlib.contextmanager
    def needing_jacobians(self, needed: bool) -> Iterator[None]:
        before, self._thread.needs_jacobians = self._thread.needs_jacobians, needed
        try:
            yield
        finally:
            self._thread.needs_jacobians = before

    def _hook_models(self, module: Any) -> None:
        """Anew for each model, so that the hook is outside any subclass's own `logp`, or a patch of it."""
        root = next(base for base in reversed(module.Model.__mro__) if "logp" in vars(base))

        def hook_all(kind: Any) -> None:
            if "logp" in vars(kind) and not is_wrapped(kind.logp):
                kind.logp = wrapped(self._recording, kind.logp, self._deriving)
            for subclass in kind.__subclasses__():
                hook_all(subclass)

        def making(original: Any, model: Any, /, *args: Any, **kwargs: Any) -> None:
            hook_all(root)
            original(model, *args, **kwargs)
            self._models.add(model)

        hook_all(root)
        root.__init__ = wrapped(self._recording, root.__init__, making)

    def _deriving(self, original: Any, model: Any, /, *args: Any, **kwargs: Any) -> Any:
        from conformance._pymc.variables.totals import Total

        if self._thread.is_deriving:
            return original(model, *args, **kwargs)
        self._thread.is_deriving = True
        try:
            with self._derivations.recording_failure("log-density", inspect.unwrap(original)):
                result = original(model, *args, **kwargs)
        finally:
            self._thread.is_deriving = False
        asked = dict(zip(("vars", "jacobian"), args, strict=False)) | kwargs
        given = asked.get("vars")
        named = given if isinstance(given, list | tuple) else [given]
        terms = None if given is None else [model.values_to_rvs.get(v, v) for v in named]
        results, total = result if isinstance(result, list) else [result], None
        if not isinstance(result, list):
            has_jacobians = bool(asked.get("jacobian", True)) or self._thread.needs_jacobians
            total = Total(
                model, copied(results)[0], None if terms is None else [v.name for v in terms], has_jacobians
            )
        self._derivations.mark(
            results, Derivation("log-density", about=LogDensity(model, terms, roots_of(results), total))
        )
        return result

    def _deriving_terms(self, original: Any, /, rv_values: Any, *args: Any, **kwargs: Any) -> Any:
        """Every joint density is derived here, also one that no method of the model was asked for."""
        terms = original(rv_values, *args, **kwargs)
        for model in () if self._thread.is_deriving else self._models:
            if own := [rv for rv, value in rv_values.items() if model.rvs_to_values.get(rv) is value]:
                self._derivations.mark(
                    terms.values(),
                    Derivation("log-density", about=LogDensity(model, own, roots_of(terms.values()))),
                )
                break
        return terms

    def _vectorizing(self, original: Any, /, outputs: Any, *args: Any, **kwargs: Any) -> Any:
        """It makes new nodes. A fit may take its log-density at many draws at once."""
        results, occasion = original(outputs, *args, **kwargs), self._recording.thread.occasion
        if occasion and occasion.is_search:
            pairs = (
                zip(outputs, results, strict=True) if isinstance(outputs, Sequence) else [(outputs, results)]
            )
            for before, after in pairs:
                for derivation in self._derivations.behind([before]):
                    self._derivations.mark([after] if derivation.kind == "log-density" else [], derivation)
        return results

    def _observing(self, original: Any, /, *args: Any, **kwargs: Any) -> Any:
        from conformance._pymc.variables.data import note_given

        if kwargs.get("observed") is None or (model := models.current()) is None:
            return original(*args, **kwargs)
        count, variable = len(model.observed_RVs), original(*args, **kwargs)
        for observed in model.observed_RVs[count:]:
            note_given(model.rvs_to_values[observed], kwargs["observed"])
        return variable

    def _hook_classes(self, module: Any) -> None:
        from conformance._pymc.laws.named import NAMES

        module.Distribution.__new__ = staticmethod(
            wrapped(self._recording, module.Distribution.__new__, self._observing)
        )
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
            if cls is owner and not self._recording.thread.busy:
                with self._recording.unwatched(), contextlib.suppress(Exception):
                    given = signature.bind(*args[skipped:], **kwargs).arguments
                    if "args" not in given:
                        self.reader.note(variable, name, {**given.pop("kwargs", {}), **given})
                    if frame := self._recording.programs_frame():
                        base = self.reader.calls.get(given["dist"]) if "dist" in given else None
                        self.reader.calls[variable] = Call(
                            name,
                            self._recording.line(),
                            frame.f_code,
                            frame.f_lasti,
                            list(signature.parameters),
                            base,
                        )
            return variable

        return wrapper

    def _hook_formulas(self, module: Any) -> None:
        for quantity in set(get_args(FunctionName)) & vars(module).keys():
            original = getattr(module, quantity)
            replace_everywhere(original, self._marking(original, quantity), "pymc")

    def _marking(self, original: Any, quantity: Any) -> Any:
        @wraps(original)
        def wrapper(rv: Any, value: Any, *args: Any, **kwargs: Any) -> Any:
            result = original(rv, value, *args, **kwargs)
            caller = sys._getframe(1).f_globals.get("__name__", "").partition(".")[0]
            if not self._recording.thread.busy and caller not in ("pymc", "pymc_extras"):
                from conformance._pymc.variables.formulas import Formula

                formula = Formula.of(quantity, rv, value, result)
                self._derivations.mark([result], Derivation("formula", about=formula))
            return result

        return wrapper
