"""One result of one sample, as the reference and the referee's runs gave it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from conformance._data.comparing import Band, breaks_declared_shape, canonical, spread_of
from conformance._data.graph import Graph
from conformance._data.observation import DeclaredResult, Jittered, Measurements, Outcome, Value


@dataclass(frozen=True)
class Answers:
    graph: Graph
    declared: DeclaredResult
    # The result's position.
    n: int
    measured: Measurements
    of_reference: Outcome

    @cached_property
    def reference(self) -> np.ndarray | None:
        return self._result_in(self.of_reference.values)

    @cached_property
    def jittered(self) -> list[np.ndarray | None]:
        return [self._result_in(values) for values in self.measured.jittered]

    @cached_property
    def spread(self) -> np.ndarray | None:
        """How far the jitter moved the graph as written."""
        value = self._result_in(self.measured.unrewritten.values)
        return None if value is None else spread_of(value, self.jittered)

    @cached_property
    def written(self) -> Band | None:
        value = self._result_in(self.measured.unrewritten.values)
        return None if value is None else Band.around(value, self.spread, self.declared)

    @cached_property
    def many_digits(self) -> Band | None:
        return self.band_of(self.measured.many_digits) if self.is_float else None

    @cached_property
    def comparable(self) -> tuple[Band, np.ndarray] | None:
        """The graph as written and the reference's answer, if there are both and of one shape."""
        written, reference = self.written, self.reference
        fits = written and reference is not None and reference.shape == written.value.shape
        return (written, reference) if fits else None  # type: ignore[return-value]

    @property
    def through_non_finite(self) -> np.ndarray:
        return self._mask(self.measured.through_non_finite)

    @property
    def through_overflow(self) -> np.ndarray:
        return self._mask(self.measured.through_overflow)

    @property
    def is_float(self) -> bool:
        return np.dtype(self.declared.dtype).kind in "fc"

    @property
    def is_one_operation(self) -> bool:
        """Then the Op's own Python code says what is right, and no rewrite has anything to improve."""
        return self.declared.kind == "exact" or self.declared.direct

    @cached_property
    def out_of_range(self) -> np.ndarray:
        """Where the value as written may be an accident of floats: an overflow, an underflow, a rounding."""
        assert self.written and self.spread is not None
        if self.is_one_operation or not self.is_float:
            return np.zeros(self.spread.shape, bool)
        return np.asarray(self.through_overflow | (~np.isfinite(self.written.value) & (self.spread > 0)))

    def band_of(self, run: Jittered | None) -> Band | None:
        """None unless it has the shape of the graph as written, where that ran."""
        value, spread = self._result_in(run.values) if run else None, self.spread_in(run)
        return None if value is None or spread is None else Band.around(value, spread, self.declared)

    def spread_in(self, run: Jittered | None) -> np.ndarray | None:
        value = self._result_in(run.values) if run else None
        if run is None or value is None or (self.written and value.shape != self.written.value.shape):
            return None
        return spread_of(value, [*map(self._result_in, run.jittered)])

    def binding_under_autodiff(self, value: np.ndarray) -> np.ndarray:
        """Other rules need not overflow in the same way, nor agree at a kink or where there is no cost."""
        if not self.measured.by_autodiff:
            return np.ones(value.shape, bool)
        slopes = self.measured.slopes[self.n] if self.measured.slopes else None
        at_a_kink = slopes.low < slopes.high if slopes and slopes.low.shape == value.shape else np.False_
        return np.asarray(np.isfinite(value) & self.measured.cost_is_finite & ~at_a_kink)

    def _result_in(self, values: list[Value] | None) -> np.ndarray | None:
        array = values[self.n].array if values else None
        if array is None or breaks_declared_shape(self.declared, array):
            return None
        return canonical(self.graph, self.declared, array)

    def _mask(self, masks: dict[int, np.ndarray]) -> np.ndarray:
        """A case's own comparison may rearrange the elements, so there one element stands for all."""
        assert self.written
        mask = masks.get(self.n)
        if mask is None or self.graph.determined:
            return np.full(self.written.value.shape, mask is not None and mask.any())
        return mask
