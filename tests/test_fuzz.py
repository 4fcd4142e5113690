from contextlib import closing
from functools import partial

import numpy as np
import pytensor
import pytensor.sparse
import pytensor.tensor as pt
import pytest
import scipy.sparse
from helpers import environment, graph_of, rows_in, write
from planted import WrongGradient
from pytensor.scan.op import Scan
from pytensor.scan.utils import until

from conformance._data.errors import UsageError
from conformance._data.finding import Finding
from conformance._data.graph import Argument, Program
from conformance._execution.graphs.ops import core_of, nodes_of, written_in
from conformance._execution.graphs.pickled import Pickled
from conformance._execution.graphs.releases import promised, scan
from conformance._execution.quiet import quietly
from conformance._fronts.examination.examining import Examination
from conformance._fronts.examination.grouping import Grouping
from conformance._judging.trial import Trial
from conformance._ledger.matching import Ledger
from conformance._reduce.candidate import Candidate, values_in
from conformance._reduce.origin import accounts_for
from conformance._reduce.reduction import Reducer
from conformance._reduce.reproducer import case_source
from conformance._reduce.secondary_failures import SecondaryFailures
from conformance._reduce.trails import retraced
from conformance._reduce.validity import is_as_valid
from conformance._runner.settings import Settings
from conformance._sources.catalog.loading import graphs_in
from conformance._sources.catalog.operands import MATRIX_KINDS
from conformance._sources.fuzz import growing, ingredients
from conformance._sources.fuzz.matrix_kinds import is_of_kind
from conformance._sources.fuzz.sequence import GraphSequence, by_id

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


@pytest.mark.slow
def test_a_seed_gives_the_same_small_valid_graphs_and_an_id_gives_one_again(executor):
    first, second, other = (
        [sequence.next(executor) for _ in range(5)] for sequence in map(GraphSequence, (3, 3, 4))
    )
    assert [*map(text_of, first)] == [*map(text_of, second)] != [*map(text_of, other)]
    executor.discard("cvm")
    assert text_of(by_id(first[-1].id, executor)) == text_of(first[-1])
    for graph in first:
        assert len(graph.recipe.load()[0]) >= 2
        for opinion in executor.referee(graph).measurements.values():
            assert not opinion.unrewritten.failure
            assert all(np.isfinite(value.array).all() for value in opinion.unrewritten.values)


def test_an_op_that_cannot_reach_a_worker_is_left_out(monkeypatch):
    usable = [
        graphs
        for cases in ingredients.by_family().values()
        for graphs in cases
        if graphs[0].case_name in ("exp", "python_function")
    ]
    assert len(usable) == 2
    monkeypatch.setattr(ingredients, "by_family", lambda: {"any": usable})
    monkeypatch.setattr(growing, "_SHARE_WITH", {})
    for number in range(10):
        assert Pickled.of(growing.grow(0, number)[0]).build().outputs


@pytest.fixture
def grown(monkeypatch):
    """Graphs that all have the given step, or else are all differentiated."""

    def grow(count, step=None):
        monkeypatch.setattr(growing, "_SHARE_WITH", {step: 1} if step else {})
        monkeypatch.setattr(growing, "_SHARE_DIFFERENTIATED", 0 if step else 1)
        monkeypatch.setattr(growing, "_SHARE_BATCHED", 0)
        with quietly():
            return [growing.grow(0, number)[0] for number in range(count)]

    return grow


def test_loops_are_grown_with_every_kind_of_operand(grown):
    nodes = [node for program in grown(20, growing.add_loop) for node in nodes_of(program.outputs)]
    loops = [node.op.info for node in nodes if isinstance(node.op, Scan)]
    for feature in ("n_seqs", "n_sit_sot", "n_mit_sot", "n_nit_sot", "n_non_seqs", "as_while"):
        assert any(getattr(loop, feature) for loop in loops), feature


def test_solvers_get_matrices_that_are_made_of_the_graphs_values(grown):
    nodes = [node for p in grown(15, growing.add_structured_matrix) for node in nodes_of(p.outputs)]
    solved = [node for node in nodes if "Solve" in type(core_of(node.op)).__name__]
    assert any("Tanh" in written_in(node.inputs[:1]) for node in solved)


def test_gradients_come_with_their_cost(grown):
    gradients = [program for program in grown(25) if program.cost is not None]
    assert {program.by_autodiff for program in gradients} == {True, False}
    assert all([p.inputs[n].ndim for n in p.wrt] == [v.ndim for v in p.outputs] for p in gradients)


def test_a_case_that_needs_a_package_is_left_out_even_where_that_is_installed(monkeypatch):
    cases = """
        from conformance import case, floats
        free = case(lambda x=floats(3): -x, name="free")
        bound = case(lambda x=floats(3): -x, name="bound", needs="numpy")
    """
    monkeypatch.setattr(ingredients, "select", lambda _: graphs_in([write("some.py", cases)]))
    (found,) = ingredients.by_family.__wrapped__().values()
    assert [graphs[0].case_name for graphs in found] == ["free"]


@pytest.mark.parametrize(
    ("matrix", "kinds"),
    [
        ([[4, 1], [1, 9]], "general symmetric positive_definite tridiagonal"),
        ([[4, 1], [1, -9]], "general symmetric tridiagonal"),
        ([[4, 0, 0], [1, 6, 0], [1, 1, 9]], "general lower"),
        ([[0.2, 0.1], [0, 0.5]], "general upper tridiagonal contraction"),
        ([[1, 2], [2, 4]], ""),
        ([[2, 0], [0, 2]], ""),
    ],
)
def test_a_computed_matrix_is_fed_only_to_cases_that_take_its_kind(matrix, kinds):
    assert {kind for kind in MATRIX_KINDS if is_of_kind(np.array(matrix), kind)} == set(kinds.split())


def test_a_failure_of_the_reducer_leaves_the_finding_new(monkeypatch):
    monkeypatch.setattr(Reducer, "shrink_graph", lambda *_: 1 / 0)
    with closing(Examination(Settings.here(["faulty"]), group=True).examiner()) as examining:
        (row,) = examining.rows(graph_of(abs(pt.sin(x)), {x: [0.3]}), ["faulty"])
    assert row.is_new and "ZeroDivisionError" in row.notes[-1]


def examiner(executor, known=KNOWN, backend="faulty", values=(0.3, 1.4, 2.6)):
    ledger = Ledger(environment(), [write("known.toml", known)], shipped=False)
    grouping = Grouping(ledger)

    def examine(outputs, given=x, **gradient):
        graph = graph_of(outputs, {given: values}, **gradient)
        row = ledger.annotate(Trial(graph, executor, imitations=ledger.imitations).row(backend))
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


@pytest.mark.slow
def test_a_fault_of_a_loop_is_reduced_to_the_state_that_has_it(executor):
    def step(item, oldest, newest, total):
        return [pt.exp(item) * oldest - newest, total + item], until(total > 50)

    states = [{"initial": x[:3], "taps": [-3, -1]}, x[0]]
    row = examiner(executor)(pt.add(*scan(step, sequences=[x], outputs_info=states)))
    assert row.group == "wrong_value in Scan(float64, int64) on faulty"
    for part in ("n_seqs=0", "mit_sot_in_slices=((-3, -1,),)", "sit_sot_in_slices=()", "as_while=False"):
        assert part in row.reproducer_source
    assert "pt.exp" not in row.reproducer_source and "AssertionError" in row.reproducer_output


@pytest.mark.parametrize("imitation", ["", 'imitation = "arccosh_cancels_cosh", '])
def test_a_known_cause_is_known_in_the_body_of_a_loop(executor, imitation):
    text = KNOWN.replace('"faulty"], ', f'"py"], {imitation}').replace("Sin(", "ArcCosh+Cosh(")
    (totals,) = scan(
        lambda item, total: total + pt.arccosh(pt.cosh(item)), sequences=[x], outputs_info=[x[0]]
    )
    assert examiner(executor, text, "py", values=(0.3, 1.4, -2.6))(totals).known


def test_a_fault_behind_a_structured_matrix_keeps_a_matrix_that_it_can_take(examined):
    row = examined(abs(pt.linalg.solve_triangular(pt.tril(pt.outer(x, x)) + 4 * np.eye(3), x, lower=True)))
    assert row.group == "wrong_value in SolveTriangular{lower}(float64) on faulty" and row.reproducer, (
        row.notes
    )


def test_a_promise_about_a_matrix_stays_true_and_can_be_written(executor):
    a = pt.dmatrix("a")
    whole = Candidate(Program([a], [pt.exp(promised(a, "diagonal"))]), (Argument(np.diag([2.0, 3.0])),))
    spoilt = whole.with_argument(0, Argument(np.ones((2, 2))))
    smaller = whole.part(whole.nodes[0].outputs)
    assert [
        is_as_valid(one, partial(values_in, executor, one), whole, partial(values_in, executor, whole))
        for one in (smaller, spoilt)
    ] == [True, False]
    assert "assume(a, **{'diagonal': True})" in case_source(whole, "promise")


@pytest.mark.parametrize(
    ("backend", "faulty", "signature", "taken_by"),
    [
        ("py", lambda v: WrongGradient()(v), "WrongGradient+grad(float64)", None),
        (
            "jax",
            lambda v: pt.switch(v > 0, pt.sqrt(v), 0),
            "Sqrt+Switch+autodiff(bool, float64)",
            "jax.grad(",
        ),
    ],
)
@pytest.mark.slow
def test_a_wrong_gradient_is_reduced_in_its_cost(executor, backend, faulty, signature, taken_by):
    cost = pt.exp(faulty(x - 1)).sum()
    gradient = pytensor.grad(cost, [x])
    row = examiner(executor, backend=backend)(gradient, cost=cost, wrt=(0,), by_autodiff=backend == "jax")
    assert row.group == f"wrong_value in {signature} on {backend}"
    if taken_by:
        assert taken_by in row.reproducer_source
        (_, case) = graphs_in([write(row.case_file, row.case_source)])
        assert Trial(case.graph(), executor).row(backend).status == "wrong_value"


def rows_with_bycatch(outputs, known=KNOWN):
    graph = graph_of(outputs, {x: [0.3, 1.4, 2.6]})
    plan = Examination(Settings.here(["faulty"]), (write("known.toml", known),), False, group=True)
    with closing(plan.examiner()) as examining:
        return graph, [row for row in examining.rows(graph, ["faulty"]) if row.backend == "faulty"]


def test_a_fault_that_is_met_while_reducing_is_kept_and_its_id_gives_it_again(executor):
    # Sinh overwrites its operand, which shows only once that is an input.
    graph, (own, met) = rows_with_bycatch(pt.trunc(pt.sinh(x + x)))
    assert (own.group, met.group) == tuple(
        f"{fault}(float64) on faulty" for fault in ("wrong_value in Trunc", "side_effect in Sinh")
    )
    again = retraced(graph, met.case.removeprefix("graph:"), executor)
    assert again.id == met.case and Trial(again, executor).row("faulty").status == "side_effect"
    for trail in ("only-s0-a99", "other-s0", "only-z0"):
        with pytest.raises(UsageError, match="no graph is reached"):
            retraced(graph, trail, executor)


@pytest.mark.parametrize(("entry", "kept"), [(2.0, 1), (np.inf, 0)])
def test_a_fault_that_is_met_in_a_sparse_constant_is_kept_if_it_is_finite(executor, entry, kept):
    graph = graph_of([x + 1, pytensor.sparse.as_sparse(scipy.sparse.csr_matrix([[entry]]))], {x: [0.3]})
    secondary = SecondaryFailures(executor, [])
    secondary.keep("py", Candidate.of(graph, graph.samples[0]), Finding("only", "error", "it raises"))
    assert len(secondary.graphs(graph)) == kept


def test_a_known_fault_does_not_hide_another_in_the_same_result():
    known = KNOWN.replace("Sin(", "Trunc(")
    _, (own, *met) = rows_with_bycatch(pt.arcsinh(pt.trunc(x)) * x, known)
    assert own.known and "wrong_value" in {f.status for row in met if row.is_new for f in row.findings}


@pytest.mark.slow
def test_the_summary_says_what_was_reached(cli):
    status, out, _ = cli("fuzz", "--seed", 3, "--graphs", 2, "-b", "py", "-n", 1)
    assert status == 0 and len(rows_in()) == 4
    assert "Seed 3: 2 graphs ran" in out and " Ops: " in out and " rewrites: " in out
