"""All the judges of what one fit returned."""

from collections.abc import Iterator, Mapping
from typing import Any

from conformance._pymc import traces
from conformance._pymc.handed_back.sampler import Gradient, judge_sampler
from conformance._pymc.handed_back.stored import judge_quantities, stored_in
from conformance._pymc.variables.at_draws import observations_of
from conformance._pymc.variables.opinions import Opinions


def judge_fit(
    model: Any, result: Any, backend: str | None, own: Gradient | None = None
) -> Iterator[Opinions]:
    """`result` may also be an optimum or a variational fit, which has no draws."""
    if traces.is_trace(result):
        arrays = traces.arrays_in(result, "posterior", "unconstrained_posterior")
        terms = {kind: traces.group_in(result, f"log_{kind}") for kind in ("likelihood", "prior")}
        yield from judge_stored(model, arrays, terms, backend)
    yield judge_sampler(model, result, backend, own)


def judge_stored(
    model: Any, arrays: traces.Arrays, log_densities: Mapping[str, traces.Arrays], backend: str | None
) -> Iterator[Opinions]:
    about = Opinions("(stored)", "", "result", backend)
    with about.judging("draws"):
        judge_quantities(*stored_in(model, arrays, log_densities), observations_of(model), about)
    if about.hearings or about.notes:
        yield about
