from contextlib import closing

import numpy as np
import pytensor
import pytensor.tensor as pt
import pytest
from helpers import environment, graph_of, rows_in, write

from conformance._fuzz import growing
from conformance._fuzz.sequence import GraphSequence, by_id
from conformance._model.results import Finding
from conformance._runner.settings import Settings
from conformance._runner.trial import Trial
from conformance._sources.catalog import graphs_in
from conformance._sources.pickled import Pickled
from conformance._triage.examining import Examination
from conformance._triage.grouping import Grouping
from conformance._triage.ledger.matching import Ledger
from conformance._triage.reduce.origin import accounts_for
from conformance._triage.reduce.reduction import Reducer

x = pt.dvector("x")
KNOWN = """
[[known]]
id = "sine"
cause = "Planted."
symptom = [{ backends = ["faulty"], status = "wrong_value", reduced = ["Sin(float64)"] }]

[[known]]
id = "searchsorted"
cause = "It returns an int32."
symptom = [{ backends = ["jax"], status = "wrong_dtype", reduced = ["SearchsortedOp{side=left}(float64)"] }]
"""


def text_of(graph):
    values = [[argument.value.tolist() for argument in sample.arguments] for sample in graph.samples]
    return pytensor.dprint(graph.recipe.build().outputs, file="str"), values


def test_a_seed_gives_the_same_small_valid_graphs_and_an_id_gives_one_again(executor):
    first, second, other = (
        [sequence.next(executor) for _ in range(5)] for sequence in map(GraphSequence, (3, 3, 4))
    )
    assert [*map(text_of, first)] == [*map(text_of, second)] != [*map(text_of, other)]
    executor.discard("cvm")
    assert text_of(by_id(first[-1].id, executor)) == text_of(first[-1])
    for graph in first:
        assert 2 <= len(graph.recipe.load()[0]) <= 12
        for opinion in executor.referee(graph).opinions.values():
            assert not opinion.unrewritten.failure
            assert all(np.isfinite(value.array).all() for value in opinion.unrewritten.values)


def test_an_op_that_cannot_reach_a_worker_is_left_out(monkeypatch):
    usable = [
        graphs
        for cases in growing._ingredients().values()
        for graphs in cases
        if graphs[0].case_name in ("exp", "python_function")
    ]
    assert len(usable) == 2
    monkeypatch.setattr(growing, "_ingredients", lambda: {"any": usable})
    for number in range(10):
        assert Pickled.of(growing.grow(0, number)[0]).build().outputs


def test_a_failure_of_the_reducer_leaves_the_finding_new(monkeypatch):
    monkeypatch.setattr(Reducer, "shrink_graph", lambda *_: 1 / 0)
    with closing(Examination(Settings.here(["faulty"]), group=True).examiner()) as examining:
        (row,) = examining.rows(graph_of(abs(pt.sin(x)), {x: [0.3]}), ["faulty"])
    assert row.is_new and "ZeroDivisionError" in row.notes[-1]


def examiner(executor, known=KNOWN, backend="faulty", values=(0.3, 1.4, 2.6)):
    ledger = Ledger(environment(), [write("known.toml", known)], shipped=False)
    grouping = Grouping(ledger)

    def examine(outputs, given=x):
        graph = graph_of(outputs, {given: values})
        row = ledger.annotate(Trial(graph, executor).row(backend))
        return grouping.examine(graph, row, Reducer(executor, 60))

    return examine


@pytest.fixture
def examined(executor):
    return examiner(executor)


def test_a_known_cause_does_not_drown_a_new_one_and_new_ones_are_grouped(examined, executor):
    assert examined(abs(pt.sin(x))).known
    mixed = examined([abs(pt.sin(x)), pt.trunc(x + x)])
    assert mixed.is_new and mixed.group == "wrong_value in Trunc(float64) on faulty" and mixed.reproducer
    assert examined(abs(pt.trunc(x))).group == mixed.group
    (case,) = graphs_in([write(mixed.case_file, mixed.case_source)])
    assert Trial(case.graph(), executor).row("faulty").status == "wrong_value"


@pytest.mark.parametrize("step", [1, -1])
def test_a_known_fault_in_one_output_does_not_excuse_a_like_fault_in_another(executor, step):
    dtype = '{ backends = ["faulty"], status = "wrong_dtype", reduced = ["ArcSinh(float64)"] }'
    text = KNOWN.replace('["Sin(float64)"] }', f'["ArcSinh(float64)"] }}, {dtype}')
    row = examiner(executor, text)([pt.trunc(x), pt.arcsinh(x)][::step])
    assert row.group == "wrong_value in Trunc(float64) on faulty"


def test_a_new_cause_does_not_drown_another_that_merely_holds_its_op(examined):
    narrow = pt.fvector("x")
    assert examined(pt.trunc(narrow), narrow).group == "wrong_value in Trunc(float32) on faulty"
    assert examined(pt.trunc(x)).group == "wrong_value in Trunc(float64) on faulty"


def test_a_known_fault_in_an_intermediate_accounts_for_what_follows_from_it(executor):
    # JAX's searchsorted gives an int32, of which its exp is a float32.
    row = examiner(executor, backend="jax")(pt.exp(pt.searchsorted(x, x)))
    assert row.known and {finding.status for finding in row.findings} == {"wrong_dtype", "wrong_value"}
    assert {finding.origin.signature for finding in row.findings} == {"SearchsortedOp{side=left}(float64)"}


@pytest.mark.parametrize(("rewrite", "known"), [("exp_of_neg_is_neg_of_exp", True), ("another", False)])
def test_an_entry_that_names_a_rewrite_holds_only_if_that_is_guilty(executor, rewrite, known):
    text = KNOWN.replace('"faulty"', '"misrewritten"').replace(
        '["Sin(float64)"]', f'["Exp+*(float64)"], rewrite = "{rewrite}"'
    )
    examine = examiner(executor, text, "misrewritten", values=(0.3, 1.4))
    for outer in (abs, pt.sin):
        row = examine(outer(pt.exp(-x)) + pt.exp(-x))
        assert row.diverges and row.known == known


@pytest.mark.parametrize(
    ("early", "late", "follows"),
    [
        (("wrong_dtype", None), ("wrong_value", 1e-7), True),
        (("wrong_dtype", None), ("wrong_value", 0.5), False),
        (("wrong_dtype", None), ("wrong_value", None), False),
        (("wrong_value", 1e-9), ("wrong_value", 0.5), False),
        (("wrong_value", 0.5), ("wrong_value", 0.5), True),
        (("wrong_value", 0.5), ("wrong_dtype", None), False),
        (("wrong_shape", None), ("crash", None), False),
    ],
)
def test_a_slight_fault_does_not_account_for_a_gross_one(early, late, follows):
    early, late = (Finding("ordinary", status, "", error=error) for status, error in (early, late))
    assert accounts_for(early, late) == follows


def test_the_summary_says_what_was_reached(cli):
    status, out, _ = cli("fuzz", "--seed", 3, "--graphs", 2, "-b", "py", "-n", 1)
    assert status == 0 and len(rows_in()) == 4
    assert "Seed 3: 2 graphs ran" in out and " Ops: " in out and " rewrites: " in out
