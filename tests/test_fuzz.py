from pathlib import Path

import numpy as np
import pytensor
import pytensor.tensor as pt
from helpers import environment, graph_of, rows_in, write

from conformance._fuzz.findings import Findings
from conformance._fuzz.sequence import GraphSequence, by_id
from conformance._ledger.matching import Ledger
from conformance._pipeline import Trial
from conformance._sources.catalog import graphs_in

KNOWN_SINE = """
[[known]]
id = "sine"
cause = "Planted."
symptom = [{ backends = ["faulty"], status = "wrong_value", reduced = ["Sin(float64)"] }]
"""


def text_of(graph):
    values = [[argument.value.tolist() for argument in sample.arguments] for sample in graph.samples]
    return pytensor.dprint(graph.recipe.build().outputs, file="str"), values


def test_a_seed_gives_the_same_small_valid_graphs_and_an_id_gives_one_again(executor):
    first, second, other = (
        [sequence.next(executor).graph for _ in range(12)] for sequence in map(GraphSequence, (3, 3, 4))
    )
    assert [*map(text_of, first)] == [*map(text_of, second)] != [*map(text_of, other)]
    executor.discard("cvm")
    assert text_of(by_id(first[-1].id, executor).graph) == text_of(first[-1])
    for graph in first:
        assert 2 <= len(graph.recipe.load()[0]) <= 12
        for opinion in executor.referee(graph.recipe, graph.samples).opinions.values():
            assert not opinion.unrewritten.failure
            assert all(np.isfinite(value.array).all() for value in opinion.unrewritten.values)


def test_a_known_cause_does_not_drown_a_new_one_and_new_ones_are_grouped(executor):
    x = pt.dvector("x")
    findings = Findings(Ledger(environment(), [write("known.toml", KNOWN_SINE)], shipped=False), Path(), 60)

    def examined(outputs):
        graph = graph_of(outputs, {x: [0.3, 1.4, 2.6]})
        findings.examine(graph, row := Trial(graph, executor).row("faulty"), executor)
        return row

    assert examined(abs(pt.sin(x))).known
    mixed = examined([abs(pt.sin(x)), pt.trunc(x + x)])
    assert mixed.is_new and mixed.group == "wrong_value in Trunc(float64) on faulty" and mixed.reproducer
    assert examined(abs(pt.trunc(x))).group == mixed.group
    (case,) = graphs_in([Path("cases/graph_faulty.py").absolute()])
    assert Trial(case.graph(), executor).row("faulty").status == "wrong_value"


def test_the_summary_says_what_was_reached(cli):
    status, out, _ = cli("fuzz", "--seed", 3, "--graphs", 2, "-b", "py", "-n", 1)
    assert status == 0 and len(rows_in()) == 4
    assert "Seed 3: 2 graphs ran" in out and " Ops: " in out and " rewrites: " in out
