"""`fuzz --rewrite`, and its place in `run --changed`."""

import contextlib
import os
import shutil
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytensor.sparse
import pytensor.tensor as pt
import pytest
from helpers import ROOT, command, harness, rows_in, write
from pull_requests import REWRITES, its_test, source_of
from pytensor.compile.mode import Mode, optdb
from pytensor.graph.fg import FunctionGraph
from pytensor.graph.rewriting.basic import node_rewriter
from pytensor.tensor.math import ProdWithoutZeros
from pytensor.tensor.subtensor import Subtensor
from test_changed import clone, edit  # noqa: F401

from conformance._data.graph import Graph, Program
from conformance._data.results import Varied
from conformance._execution.adapters.uncompiled import ONLY_COMPILED
from conformance._execution.attempts import attempts
from conformance._execution.cache.fingerprint import pytensor_folder
from conformance._execution.firing import registered_in
from conformance._execution.graphs.pickled import Alive, Pickled
from conformance._execution.graphs.releases import promised, scan
from conformance._history.changed.edited_rewrites import EditedRewrites, digests_of_rewrites
from conformance._history.changed.reshaped import Shape, differences
from conformance._history.changed.variations import Made, Request
from conformance._reports import storage
from conformance._sources.rewrites import search
from conformance._sources.rewrites.examining import Doubt, doubts, hidden_errors, runs_as_written
from conformance._sources.rewrites.factors import determined
from conformance._sources.rewrites.inventory import Rewrite, registered
from conformance._sources.rewrites.lineage import Lineage, Parent
from conformance._sources.rewrites.offering import Offer, Setting, offered
from conformance._sources.rewrites.screen import Difference
from conformance._sources.varying import their_tests
from conformance._sources.varying.sampling import valid_samples
from conformance._sources.varying.specimen import Specimen
from conformance._sources.varying.values import Finder
from conformance._sources.varying.variations import variations_of

EDITED, MATH = "tensor/rewriting/extra_ops.py", "tensor/rewriting/math.py"
UNREWRITTEN = Mode("py", None)
ONE_GRAPH = ("--id", "unary.exp[plain]", "-b", "py", "--minutes", "0.001")


def name_of(slip):
    return f"local_{slip.replace(' ', '_')}"


@pytest.mark.slow
@pytest.mark.parametrize("guarded", [False, True], ids=["without guards", "with guards"])
def test_each_kind_of_slip_is_found_and_the_right_rewrites_survive(guarded):
    shutil.copytree(pytensor_folder(), "copy/pytensor")
    with Path("copy/pytensor", EDITED).open("a", encoding="utf-8") as file:
        file.writelines(source_of(slip, guarded, name_of(slip)) for slip in REWRITES)
    tests = [f"--tests={write(f'test_{name_of(slip)}.py', its_test(slip))}" for slip in REWRITES]
    names = [name_of(slip) for slip in REWRITES]
    words = [
        *(f"--rewrite={name}" for name in names),
        *tests,
        "--graphs=600",
        "--seed=1",
        # The count ends the search, however slow the machine.
        "--minutes=20",
        "-n1",
    ]
    done = harness("fuzz", *words, PYTHONPATH=os.pathsep.join(map(str, (Path("copy").absolute(), ROOT))))
    assert done.returncode == (not guarded), done.stdout + done.stderr
    results = storage.read(Path("reports/latest"))
    blamed = {row.rewrite for row in results.results if row.is_new and row.reproducer}
    assert blamed == (set() if guarded else set(names))
    assert all(results.run.search.varied[name].survived > 20 for name in names)


def propose(package, slip, guarded):
    with (package / EDITED).open("a", encoding="utf-8") as file:
        file.write(source_of(slip, guarded))
    write("clone/tests/test_proposed.py", its_test(slip))


@pytest.mark.slow
@pytest.mark.parametrize("guarded", [False, True], ids=["without its guard", "with it"])
@pytest.mark.parametrize("slip", ["dtype", "nan", "broadcasting"])
def test_a_pull_request_fails_without_its_guard(clone, slip, guarded):  # noqa: F811
    propose(clone, slip, guarded)
    done = harness("run", "--changed", *ONE_GRAPH, "-n1")
    assert done.returncode == (not guarded), done.stdout + done.stderr
    if not guarded:
        (failing,) = (row for row in rows_in().values() if row.get("reproducer"))
        assert failing["rewrite"] == "local_proposed"
        assert command([sys.executable, Path("reports/latest", failing["reproducer"])]).returncode == 1
        opening = Path("reports/latest/compare.md").read_text(encoding="utf-8").partition("###")[0]
        assert all(text in opening for text in (failing["message"][:60], failing["rerun"]))
        if slip == "nan":
            (sample,) = failing["inputs"]
            assert f"({sample})" in opening


@pytest.mark.slow
def test_a_project_can_waive_what_a_rewrite_does_to_nan(clone):  # noqa: F811
    propose(clone, "nan", guarded=False)
    waiver = """
        [[known]]
        id = "the-least-of-a-nan"
        cause = "We accept that the least element is NaN."
        every_backend = true
        [[known.symptom]]
        backends = ["cvm"]
        status = "wrong_value"
        reduced = ["*(*) on NaN"]
        rewrite = "local_proposed"
        """
    done = harness("run", "--changed", *ONE_GRAPH, "-n1", "--known", write("waivers.toml", waiver))
    assert done.returncode == 0, done.stdout + done.stderr
    assert {f["known"] for row in rows_in().values() for f in row["findings"]} == {"the-least-of-a-nan"}


@pytest.mark.slow
def test_a_new_rewrite_that_fires_on_nothing_gives_no_verdict(clone):  # noqa: F811
    propose(clone, "nan", guarded=True)
    Path("clone/tests/test_proposed.py").unlink()
    done = harness("run", "--changed", *ONE_GRAPH, "-n1")
    title = Path("reports/latest/compare.md").read_text(encoding="utf-8").partition("\n")[0]
    assert done.returncode == 2 and "local_proposed" in title, done.stdout + done.stderr


@pytest.mark.slow
def test_an_edit_to_a_dispatch_is_tried_on_the_graphs_of_its_tests(clone):  # noqa: F811
    wrong = "        return jnp.sort(arr if arr.ndim < 5 else -arr,"
    edit(clone / "link/jax/dispatch/sort.py", "        return jnp.sort(arr,", wrong)
    test = """
        import numpy as np, pytensor, pytensor.tensor as pt

        def test_five_axes():
            x = pt.tensor5()
            pytensor.function([x], pt.sort(x), mode="JAX")(np.arange(6.0).reshape(1, 1, 1, 2, 3))
        """
    write("clone/tests/test_sort.py", test)
    done = harness("run", "--changed", "--id", "ordering.sort[axis:0]", "-b", "jax", "-n1")
    assert done.returncode == 1, done.stdout + done.stderr
    rows = rows_in(backend="jax")
    assert rows["tests:test_five_axes:1"]["status"] == "wrong_value"
    assert rows["ordering.sort[axis:0]"]["status"] == "pass"


def test_a_stabilisation_or_a_promise_raises_no_alarm(cli):
    names = ("local_log1p_plusminus_exp", "det_of_triangular")
    _, output, _ = cli("fuzz", *(f"--rewrite={name}" for name in names), "--graphs=60", "--seed=1", "-n1")
    results = storage.read(Path("reports/latest"))
    # The first does raise on a boolean operand, which is a fault.
    assert all(
        f.status == "error" and "bool" in f.message for row in results.results for f in row.findings
    ), output
    assert all(results.run.search.varied[name].survived for name in names), output


@pytest.mark.parametrize(
    "words, told",
    [
        (["--rewrite", "local_div_by_won"], "local_div_by_one"),
        (["--rewrite", "all", "--tests", "absent.py"], "absent.py"),
        (["--tests", "."], "--rewrite"),
    ],
)
def test_bad_input_is_named(cli, words, told):
    status, _, errors = cli("fuzz", *words)
    assert status == 2 and told in errors


def graphs_that_need_particular_values():
    x, y, index, matrix = pt.dvector(), pt.dvector(), pt.lmatrix(), pt.dmatrix()
    yield x[index].inc(pt.dmatrix())
    yield x[1:3].set(y)
    yield matrix.reshape(pt.lvector(), ndim=2)
    yield pt.log(pt.arccosh(x))
    yield pt.linalg.solve_triangular(pt.linalg.cholesky(matrix), x)
    yield pt.specify_shape(x, 7) @ matrix


@pytest.mark.parametrize("graph", list(graphs_that_need_particular_values()))
def test_values_are_found_for_a_graph_that_no_test_calls(graph):
    values = Finder(Specimen([graph]), np.random.RandomState(0)).values(300)
    result = graph.eval(values, mode="FAST_COMPILE")
    assert result.size and np.isfinite(result).all()


@pytest.mark.parametrize(
    "graph, value",
    [
        (lambda x: x * x, np.array([100], "int8")),
        (lambda x: pt.cast(x, "int64"), np.array([np.nan])),
        (pt.linalg.cholesky, np.array([[2.0, 1.0], [0.0, 2.0]])),
        (pt.linalg.inv, np.ones((2, 2))),
        (lambda x: pt.zeros(3)[:].set(x), np.ones(1)),
    ],
)
def test_values_that_an_op_is_not_meant_for_are_left_out(graph, value):
    x = pt.tensor(dtype=value.dtype.name, shape=(None,) * value.ndim)
    evaluator = Finder(Specimen([graph(x)]), np.random.RandomState(0)).evaluator
    assert evaluator.run({x: value}).error
    assert not evaluator.run({x: (np.eye(3) if value.ndim == 2 else np.ones(3)).astype(value.dtype)}).error


def varied(graph, family, seed=0):
    for variation in variations_of(Specimen([graph]), np.random.RandomState(seed)):
        with contextlib.suppress(Exception):  # an Op refuses such operands
            yield from variation.make().outputs if variation.family == family else ()


def test_the_index_of_a_batched_write_is_varied():
    write_row = pt.vectorize(lambda x, i, y: x[i].set(y), signature="(m,n),(),(n)->(m,n)")
    results = varied(write_row(pt.dtensor3(), pt.lvector(), pt.dmatrix()), "index")
    writes = {result.owner.op.core_op for result in results if hasattr(result.owner.op, "core_op")}
    assert any(op.idx_list[1:] and isinstance(op.idx_list[0], slice) for op in writes)


def test_an_index_loses_entries_down_to_none():
    assert {0, 1, 2, 3} <= {len(v.owner.op.idx_list) for v in varied(pt.dtensor3()[1:, 0], "index")}


def test_a_drawn_index_has_arrays_apart_behind_a_slice():
    def kinds(result):
        return "".join(":" if isinstance(entry, slice) else "i" for entry in result.owner.op.idx_list)

    assert ":i:i" in {kinds(v) for seed in range(9) for v in varied(pt.dvector()[1:], "drawn index", seed)}


def running_sum():
    (sums,) = scan(lambda x, total: total + x, sequences=[xs := pt.dvector()], outputs_info=[np.float64(0)])
    return xs, sums


@pytest.mark.parametrize(
    "family, expected",
    [
        ("gradient", [20, 18, 12]),
        ("truncated gradient", [0, 18, 12]),
        ("last step", 6),
        ("body", [2, 4, 6]),
        ("steps", [1, 3]),
    ],
)
def test_a_loop_is_varied(family, expected):
    xs, sums = running_sum()
    results = (v for v in varied(sums, family) if Specimen([v]).inputs == [xs])
    assert expected in (v.eval({xs: [1.0, 2.0, 3.0]}, mode=UNREWRITTEN).tolist() for v in results)


def test_a_loop_also_takes_no_steps():
    (powers,) = scan(lambda x: 2 * x, outputs_info=[pt.dscalar()], n_steps=(steps := pt.lscalar()))
    finder = Finder(Specimen([powers]), rng := np.random.RandomState(0))
    assert 0 in (values[steps] for _, values, _ in valid_samples(finder, finder.values(9), rng))


def test_each_operand_of_a_condition_is_a_way_of_its_own():
    source = "def rewrite(graph, node):\n    if node.name or node.ndim or node.dtype:\n        return False\n"
    exec(compile(source, "/pytensor/tensor/rewriting/new.py", "exec"), found := {})
    rewriter, made = node_rewriter(None)(found["rewrite"]), []
    with attempts([rewriter], made.append, with_steps=True):
        for operand in (pt.scalar("named"), pt.vector(), pt.scalar()):
            rewriter.transform(None, operand)
    assert len({frozenset(attempt.steps) for attempt in made}) == 3


def test_a_sparse_input_gets_the_other_format():
    (result,) = varied(pytensor.sparse.matrix("csr").toarray(), "format")
    assert result.owner.inputs[0].format == "csc"


def test_two_inputs_get_each_infinity_at_the_same_place():
    x, y = pt.dvector(), pt.dvector()
    finder = Finder(Specimen([x - y]), rng := np.random.RandomState(0))
    pairs = {
        pair
        for _, values, _ in valid_samples(finder, finder.values(9), rng)
        for pair in zip(values[x], values[y], strict=True)
    }
    assert {(np.inf, np.inf), (-np.inf, -np.inf)} <= pairs


def test_no_stage_of_rewrites_is_left_out_as_a_whole():
    def stages(database):
        for name, member in registered_in(database):
            yield from [name] * bool([*registered_in(member)])
            yield from stages(member)

    found = {*stages(optdb)}
    assert "fuse_indexed_into_elemwise" in found and found.isdisjoint(ONLY_COMPILED)


def test_one_rewrite_under_several_names_is_tested_by_any_of_them():
    edited = EditedRewrites.between({}, digests_of_rewrites())
    assert {"merge1", "merge2"} <= edited.aliases["merge3"]
    assert edited.aliases["local_add_canonizer"] == {"local_add_canonizer"}


def test_a_graph_with_the_same_shape_is_listed_only_if_an_edited_rewrite_fired_on_it():
    shapes = {name: {"cvm": Shape(2, frozenset([name]))} for name in ("edited", "other")}
    assert [line.split()[0] for line in differences(shapes, shapes, ["edited"])] == ["edited"]


def test_a_variation_that_the_judges_never_saw_is_not_counted_as_right(monkeypatch):
    x = pt.dvector()
    rewrite, specimen = registered()["local_log1p_plusminus_exp"], Specimen([x], {x: np.ones(1)})
    searcher = search._Searcher(rewrite, [], (), np.random.RandomState(0))
    monkeypatch.setattr(searcher, "_on_judges", np.inf)
    doubt = Doubt(Difference.IMPROVED, "large", specimen.values)
    assert (
        searcher._is_acquitted(Parent(specimen, Setting(), 0), Offer(None, None, frozenset()), doubt) is None
    )


def test_a_reduction_that_has_run_in_python_can_be_handed_on():
    product = ProdWithoutZeros()(x := pt.dvector())
    Finder(Specimen([product]), np.random.RandomState(0)).values(1)
    again = Pickled.of(Program([x], [product])).build()
    assert again.outputs[0].eval({again.inputs[0]: [2.0, 0.0, 3.0]}, mode=UNREWRITTEN) == 6


def test_a_wrong_variation_that_cannot_be_handed_on_is_told_of_and_hides_no_other(monkeypatch):
    base = pt.tensor(dtype="int32", shape=(None,))
    specimen = Specimen([base ** np.array([2.0])], {base: np.array([50000], "int32")})
    searcher = search._Searcher(registered()["local_pow_specialize"], [], (), np.random.RandomState(0))
    with monkeypatch.context() as patched:
        patched.setattr(search, "_to_hand_on", lambda _: 1 / 0)
        searcher._offer(Parent(specimen, Setting(), 0))
    searcher._offer(Parent(specimen, Setting(), 0))
    assert [type(one) for one in searcher.suspects] == [search.Lost, search.Suspect]


@pytest.mark.parametrize("is_edited", [False, True])
def test_an_edit_is_wrong_though_another_rewrite_takes_its_graph_first(is_edited, monkeypatch):
    source = """def rewrite(graph, node):
        if node.inputs[1].owner is None and not getattr(node.inputs[1], "data", 1):
            return [node.inputs[0][1:].set(node.inputs[1])]
        """
    exec(compile(source, "/pytensor/tensor/rewriting/new.py", "exec"), found := {})
    rewrite = registered()["local_incsubtensor_of_zeros_to_setsubtensor"]
    monkeypatch.setattr(
        rewrite.rewriters[0],
        "fn",
        lambda *given: not given[1].op.set_instead_of_inc and found["rewrite"](*given),
    )
    edited = {("tensor/rewriting/new.py", 3)} if is_edited else ()
    searcher = search._Searcher(rewrite, [], edited, np.random.RandomState(0))
    searcher._offer(Parent(Specimen([pt.dvector()[1:].inc(0.0)]), Setting(), 0))
    excluded = {suspect.graph.build().excluding for suspect in searcher.suspects}
    assert excluded == ({("local_incsubtensor_of_zeros",)} if is_edited else set())
    assert is_edited or searcher.tally.wrong_alone


def test_the_search_goes_on_for_the_rewrites_of_which_few_variations_met_the_edit():
    varied = {"slow": Varied(offered=300, at_the_edit=20), "beside": Varied(offered=9000), "idle": Varied()}
    request = Request(list(varied), ("jax",), their_tests.Tests(), Path(), np.inf, frozenset())
    further = request.further(Made(varied, telling=20), np.inf)
    assert (further.rewrites, further.backends) == (["slow"], ())
    assert not request.further(Made(varied, telling=20), 5) and not request.further(
        Made(varied, telling=5000), np.inf
    )


def test_a_diagonal_matrix_gets_eigenvalues_of_both_signs_around_one():
    finder = Finder(
        Specimen([pt.linalg.det(promised(x := pt.dmatrix(), "diagonal"))]), rng := np.random.RandomState(0)
    )
    samples = (values for _ in range(9) for _, values, _ in valid_samples(finder, finder.values(300), rng))
    assert {0.5, 1, -1, 2} <= {number for values in samples for number in np.diag(values[x])}


@pytest.mark.parametrize("position, is_hidden", [(0, False), (-2, True)])
def test_a_rewrite_must_not_hide_an_index_that_is_out_of_bounds(position, is_hidden):
    @node_rewriter([Subtensor])
    def only_element(_, node):
        return [node.inputs[0].squeeze()]

    rewrite = Rewrite("only_element", (only_element,), "cvm-uncompiled")
    specimen = Specimen([pt.tensor(shape=(1,))[position]])
    replacement = offered(rewrite, specimen, Setting()).replacement
    assert bool([*hidden_errors(rewrite, specimen, replacement, np.random.RandomState(0))]) == is_hidden


def test_a_rewrite_may_hide_errors_if_pytensor_says_so():
    assert registered()["local_subtensor_merge_integer"].may_hide_errors
    assert not registered()["local_subtensor_merge_slice"].may_hide_errors


def test_a_graph_that_takes_the_rewrite_a_new_way_is_varied_in_its_turn():
    def offer(*lines):
        return Offer(None, TypeError, frozenset(("file.py", line, 0) for line in lines))

    lineage, specimen = Lineage({("file.py", 3)}, np.random.RandomState(0)), Specimen([pt.dvector()])
    alike, further = (Parent(specimen, Setting(), 0, ("one", "two", "three")) for _ in range(2))
    for parent, lines in ((seed := Parent(specimen, Setting(), 0), [1]), (alike, [1]), (further, [1, 3])):
        lineage.add(parent, offer(*lines))
    turns = Counter(lineage.next() for _ in range(100))
    assert turns[further] > turns[seed] > turns[alike] == 0


@pytest.mark.parametrize(
    "change, is_wrong",
    [
        (lambda u, s, vh: (-u, s, -vh), False),
        (lambda u, s, vh: (-u, s, vh), True),
        (lambda u, s, vh: (u[:, ::-1], s[::-1], vh[::-1]), True),
    ],
    ids=["both signs", "one sign", "the order"],
)
def test_the_factors_of_a_rewrite_have_to_multiply_back(change, is_wrong):
    specimen = Specimen(pt.linalg.svd(x := pt.dmatrix()))
    both = determined(specimen, FunctionGraph([x], change(*specimen.outputs), copy_inputs=False))
    finder = Finder(both[0], rng := np.random.RandomState(0))
    found = [*doubts(Specimen(both[0].outputs, finder.values(9)), finder, both[1], rng, is_determined=True)]
    assert found and any(found) == is_wrong


def test_a_rewrite_for_the_compiler_alone_has_its_most_varied_graphs_picked():
    x, rewrite = pt.dmatrix(), registered()["local_careduce_fusion"]
    searcher = search._Searcher(rewrite, [], (), np.random.RandomState(0))
    for graph in (pt.exp(x).sum(), pt.exp(x).sum(), pt.exp(x).prod(axis=0), pt.exp(x + pt.dmatrix()).sum()):
        with pytensor.config.change_flags(mode=rewrite.mode):
            searcher._offer(Parent(Specimen([graph]), Setting(), 0))
    graphs = [one.as_graph(1, 0, ()) for one in searcher.worth_compiling()]
    assert (searcher.tally.replaced, searcher.tally.survived, len(graphs)) == (
        4,
        0,
        2,
    )  # the last is fused first
    assert all(graph.only_on == ("cvm",) and graph.samples and not graph.suspected for graph in graphs)


@pytest.mark.slow
def test_an_edit_to_a_rewrite_for_the_compiler_alone_is_tried_on_compiled_variations(clone):  # noqa: F811
    edit(clone / "tensor/rewriting/elemwise.py", "identity = car_scalar_op.identity", "identity = 2")
    done = harness("run", "--changed", *ONE_GRAPH, "-n1")
    assert done.returncode == 1, done.stdout + done.stderr
    assert any(
        row["status"] == "wrong_value" for case, row in rows_in(backend="cvm").items() if "careduce" in case
    )


def test_a_graph_whose_op_holds_something_else_is_known_not_to_run():
    def runs(sums):
        return [*runs_as_written(Graph.without_case("", Alive(Program([x], [sums])), []))]

    sums = pt.cumsum(x := pt.dvector(), axis=0)
    assert runs(sums) == [True]
    del sums.owner.op.mode
    assert runs(sums) == [False]
