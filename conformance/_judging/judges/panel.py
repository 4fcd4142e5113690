"""Asks each judge in turn about each sample of a graph."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from conformance._data.graph import Graph, Sample
from conformance._data.observation import Observation, Outcome, Refereeing, Request
from conformance._data.opinion import Hearing, Opinion
from conformance._judging.judges import (
    differences,
    domain,
    draws,
    expectation,
    many_digits,
    reference,
    unrewritten,
)
from conformance._judging.judges.answers import Answers

# NUTS's own limit: it rejects a step that falls this far in log-density.
_HOPELESS = 1000.0


def hear(graph: Graph, refereeing: Refereeing, seen: Observation) -> dict[str, Hearing]:
    """By sample. `seen` is the reference's."""
    hearings, heights = {}, {}
    for sample, settled, results in _samples(graph, refereeing, seen):
        hearings[sample.name] = settled or _hearing(results)
        if (height := None if settled else _log_density(results)) is not None:
            heights[sample.name] = height
    best = max(filter(np.isfinite, heights.values()), default=-np.inf)
    for sample in (sample for sample in graph.samples if sample.name in heights):
        rejected = sample.tried_by_sampler and not heights[sample.name] >= best - _HOPELESS
        hearings[sample.name].outside_posterior = {
            n
            for n, role in enumerate(graph.roles)
            if rejected or (role == "gradient" and heights[sample.name] == -np.inf)
        }
    return hearings


def requests(graph: Graph, refereeing: Refereeing, seen: Observation) -> dict[str, Request]:
    """By sample: the costly measurements that its judges need."""
    found = {}
    for sample, settled, results in _samples(graph, refereeing, seen):
        if settled:
            continue
        wanted = [] if sample.brief else [many_digits.request(answers) for answers in results]
        request = Request(any(w.many_digits for w in wanted), any(w.rewritten for w in wanted))
        if refereeing.measurements[sample.name].is_gradient:
            tested = [*filter(None, map(differences.candidate, results))]
            # No sampler feels a slope that is lost among the rounding errors of its log-density.
            sharply = not (sample.brief and graph.of_log_density)
            request = replace(
                request, gradients=tested if len(tested) == len(results) else None, sharply=sharply
            )
        if request.many_digits or request.gradients:
            found[sample.name] = request
    return found


def _samples(
    graph: Graph, refereeing: Refereeing, seen: Observation
) -> Iterator[tuple[Sample, Hearing | None, list[Answers]]]:
    """Each sample, its hearing if it has no values to judge, and its numeric results."""
    declared = refereeing.description.declared
    for sample in () if refereeing.description.failure else graph.samples:
        measured = refereeing.measurements[sample.name]
        outcome = seen.outcomes.get(sample.name) or Outcome(failure=seen.compiled.failure)
        results = [Answers(graph, one, n, measured, outcome) for n, one in enumerate(declared) if one.dtype]
        yield sample, domain.without_values(graph, sample, len(declared), outcome, measured), results


def _hearing(results: list[Answers]) -> Hearing:
    hearing = Hearing()
    for answers in results:
        if answers.declared.random:
            hearing.of_draws[answers.n] = draws.opinions(answers, results)
            continue
        precise = many_digits.opinion(answers)
        opinions: list[Opinion | None]
        if expected := expectation.opinion(answers):
            opinions = [expected, precise]
        else:
            opinions = [
                differences.opinion(answers),
                precise,
                unrewritten.opinion(answers),
                reference.opinion(answers),
            ]
        hearing.opinions[answers.n] = [opinion for opinion in opinions if opinion]
        hearing.stabilised += [answers.n] if precise and precise.is_stabilised else []
    return hearing


def _log_density(results: list[Answers]) -> float | None:
    """Of a model's graph: the log-density that it gives, or whose gradient it gives."""
    for answers in results:
        roles, cost = answers.graph.roles, answers.measured.cost
        if answers.graph.of_log_density and cost is not None and not cost.ndim:
            return float(cost)
        if roles and roles[answers.n] == "log-density" and answers.reference is not None:
            return float(answers.reference.sum())
    return None
