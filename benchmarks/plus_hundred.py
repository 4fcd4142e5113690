"""Adds 100 to the results of each `wrong_value` cause, in the catalog and as a user's. Each must be new."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np

from conformance._data.graph import Graph, Sample
from conformance._data.locations import LEDGER
from conformance._data.observation import Observation, Outcome, Value
from conformance._execution.executor import Executor
from conformance._execution.graphs.pickled import Pickled, detached
from conformance._fronts.examination.examining import Examination
from conformance._judging.trial import Trial
from conformance._ledger.format import EVERY_SAMPLE, read_all
from conformance._runner.settings import Settings
from conformance._sources.catalog.selection import Selection, select


class Planting(Executor):
    faulty: str | None = None

    def observe(self, graph: Graph, backend: str, samples: Sequence[Sample]) -> Observation:
        seen = super().observe(graph, backend, samples)
        if backend != Planting.faulty:
            return seen
        return replace(
            seen, outcomes={name: plus_hundred(outcome) for name, outcome in seen.outcomes.items()}
        )


class PlantingSettings(Settings):
    def executor(self, flags: Mapping[str, str] | None = None) -> Executor:
        return Planting(self.cache, self.timeout, flags)


def plus_hundred(outcome: Outcome) -> Outcome:
    def shifted(value: Value) -> Value:
        if value.array is None:
            return value
        array = ~value.array if value.array.dtype == bool else value.array + value.array.dtype.type(100)
        return replace(value, array=np.asarray(array))

    draws = outcome.draws and [replace(d, elements=d.elements + 100.0) for d in outcome.draws]
    return replace(outcome, values=list(map(shifted, outcome.values)), draws=draws)


def causes() -> Iterator[tuple[str, str, str, list[str]]]:
    """For each: its id, a backend, a graph and its samples."""
    for entry in read_all([LEDGER]).known:
        symptoms = (s for s in entry.symptom if s.status == "wrong_value" and s.covers)
        if symptom := min(symptoms, key=lambda s: s.max_error is not None, default=None):
            yield entry.id, symptom.backends[-1], *next(iter(symptom.covers.items()))


def main() -> int:
    catalog = {graph.id: graph for graph in select(Selection(full=True, distributions=True))}
    settings, wanted = PlantingSettings.here([]), [c for c in causes() if c[0] in (sys.argv[1:] or [c[0]])]
    excused, recognised = [], 0
    for cause in [cause for cause in wanted if catalog[cause[2]].why_not_run]:
        print(f"{cause[0]}: left out, since {catalog[cause[2]].why_not_run}")
        wanted.remove(cause)
    with (
        closing(Examination(settings, reduce_seconds=10).examiner()) as examiner,
        closing(settings.executor()) as plain,
    ):
        for name, backend, graph_id, names in wanted:
            listed = replace(
                Trial(catalog[graph_id].graph(), plain, with_reference=False).graph, content_key=None
            )
            program = replace(listed.recipe.build(), expect=None, sampler=None, cost=None, weighted=[])
            samples = [sample for sample in listed.samples if {sample.name, EVERY_SAMPLE} & set(names)]
            users = Graph.without_case(
                "model.py:1", Pickled.of(detached(program)), samples, needs=listed.needs
            )
            standings = []
            for graph, Planting.faulty in ((users, None), (listed, backend), (users, backend)):
                (row,) = examiner.rows(replace(graph), [backend])
                standings.append(row.standing)
            print(
                "{}: as a user's graph {}; +100 in the catalog {}, in check {}".format(name, *standings),
                flush=True,
            )
            recognised += standings[0] == "known"
            excused += [name] * (standings[1:] != ["new", "new"])
    print(
        f"{len(wanted)} causes, {recognised} known as a user's graph. Not new with +100: {excused or 'none'}"
    )
    return bool(excused)


if __name__ == "__main__":
    sys.exit(main())
