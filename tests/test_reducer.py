"""A planted fault reduces to exactly the smallest graph."""

import re
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytensor
import pytensor.tensor as pt
import pytest
from helpers import command, graph_of, run_of, write
from pytensor.tensor.signal.conv import Convolve1d

from conformance._execution.rewriting import rewritten
from conformance._judging.trial import Trial
from conformance._reduce import probes
from conformance._reduce.candidate import Candidate
from conformance._reduce.reduction import Reducer
from conformance._reduce.reproducer import case_source
from conformance._reduce.source import GraphWriter
from conformance._reports.columns import columns_of
from conformance._reports.markdown import issue_text
from conformance._sources.catalog.loading import graphs_in
from conformance._sources.catalog.selection import Selection, select

x, y = pt.dmatrix("x"), pt.dvector("y")
VALUES = {x: np.linspace(0.3, 2.9, 12).reshape(3, 4), y: [0.7, 1.3, 2.1, 0.4]}


def reduced(executor, outputs, backend):
    graph = graph_of(outputs, VALUES)
    row = Trial(graph, executor).row(backend)
    reduction = Reducer(executor, 120).reduce(graph, row)
    smallest, row = reduction.smallest, reduction.row
    return [str(node.op) for node in smallest.nodes], [a.value.tolist() for a in smallest.arguments], row


def test_one_faulty_op_among_many(executor):
    ops, values, row = reduced(executor, [x + y, abs(pt.sin(y * y)) + y], "faulty")
    assert (ops, values, row.rewrite) == (["Sin"], [[1.0]], None)
    assert "outputs = [pt.sin(x)]" in row.reproducer_source


def test_a_fault_that_needs_three_elements_keeps_three(executor):
    assert reduced(executor, pt.trunc(y + y) + x, "faulty")[:2] == (["Trunc"], [[1.0, 1.0, 1.0]])


def test_it_does_not_slip_into_another_fault(executor):
    assert reduced(executor, pt.tanh(pt.sin(y)) + x, "faulty")[:2] == (["Tanh"], [[1.0]])


def test_a_faulty_rewrite_keeps_its_pattern_and_is_named(executor):
    ops, values, row = reduced(executor, [x, pt.exp(-(y + y)) + y], "misrewritten")
    assert (ops, values, row.rewrite) == (["Neg", "Exp"], [[1.0]], "exp_of_neg_is_neg_of_exp")
    # This backend is not in PyTensor's registry, so a script cannot ask for it.
    assert row.reproducer is None and "No reproducer" in row.notes[-1]


def test_a_rewrite_without_which_rewriting_never_ends_is_not_blamed(monkeypatch):
    def endless_without_merging(program, mode):
        while "merge1" in mode.provided_optimizer.exclude:
            pass
        return rewritten(program, mode)

    monkeypatch.setattr(probes, "rewritten", endless_without_merging)
    names = list(probes.acting_rewrites(graph_of(pt.log(1 + y), VALUES).recipe, "py"))
    assert "local_log1p" in names and "merge1" not in names


def reproducer_of(executor, graph_id, backend):
    graph = select(Selection(ids=[graph_id]))[0].graph()
    row = Trial(graph, executor).row(backend)
    return Reducer(executor, 10).reduce(graph, row).row.reproducer_source


@pytest.mark.slow
def test_a_wrong_gradient_is_taken_again_so_that_its_fix_shows(executor):
    assert "outputs = pytensor.grad(" in reproducer_of(executor, "solving.cho_solve[lower:True+grad]", "py")


@pytest.mark.slow
def test_the_parameters_of_a_distribution_stay_valid(executor):
    source = reproducer_of(executor, "distributions.of_weights[name:categorical+size:None]", "jax")
    assert "[[0.1, 0.2, 0.7], [0.6, 0.4, 0.0]]" in source


@pytest.mark.parametrize(
    "graph_id",
    [
        "advanced_write.inc_slice_array_integer[grad]",
        "scanning.recurrence[plain]",
        "solving.cho_solve_vector[plain]",
        "joining.split[axis:1]",
        "branching.either[plain]",
        "branching.blockwise_with_broadcast[plain]",
        "diagonals.diagonal[offset:1+grad]",
        "lists.item_and_length[plain]",
    ],
)
def test_a_graph_written_as_source_computes_the_same(executor, graph_id):
    graph = Trial(select(Selection(ids=[graph_id]))[0].graph(), executor, with_reference=False).graph
    program, sample = graph.recipe.build(), graph.samples[0]
    program.inputs[0].name = '"); raise SystemExit("'
    path = Path("written.py").absolute()
    path.write_text(case_source(Candidate(program, sample.arguments), "written"))
    written = graphs_in([path])[0].graph()
    original, copy = (
        executor.referee(replace(g, samples=g.samples[:1])).measurements["ordinary"].unrewritten.values
        for g in (graph, written)
    )
    assert original
    np.testing.assert_equal([value.array for value in copy], [value.array for value in original])


@pytest.fixture(scope="module")
def cancelled_cosh(executor):
    """The README's example. Its rewrite is registered in two stages, and either is enough for the fault."""
    graph = graph_of(pt.arccosh(pt.cosh(y)).sum() + 1, {y: [-2.0, 0.5]})
    return Reducer(executor, 60).reduce(graph, Trial(graph, executor).row("py")).row


def test_the_issue_text_has_the_numbers_that_its_script_prints(cancelled_cosh):
    (column,) = columns_of([run_of([cancelled_cosh])])
    text = issue_text(cancelled_cosh, column, {})
    script, printed, happens, _ = re.findall(r"```\w+\n(.*?)\n```", text, re.DOTALL)
    errors = command([sys.executable, write("issue.py", script)]).stderr
    assert printed.split() == errors[errors.rindex("AssertionError") :].split()
    assert "is -2.0, expected 2.0" in happens
    assert "3.5" in cancelled_cosh.message and "expected 3.5" not in text


def test_the_one_result_of_a_function_that_gives_a_tuple_is_written_as_a_variable():
    index, writer = pt.lvector(), GraphWriter()
    scope = {"np": np, "pt": pt, writer.name(index): index}
    (text,) = writer.write(pt.unravel_index(index, (5,)))
    assert eval(text, scope).eval({index: [3]}, mode="FAST_COMPILE") == [3]


@pytest.mark.parametrize("is_full", [True, False])
def test_a_convolution_is_written_with_the_mode_that_it_computes(is_full):
    signal, flag = pt.dvector("signal"), pt.scalar("flag", dtype="bool")
    writer = GraphWriter()
    scope = {writer.name(variable): variable for variable in (signal, flag)}
    (text,) = writer.write([Convolve1d()(signal, signal[:2], pt.scalar_from_tensor(~flag))])
    exec("\n".join([*writer.lines, f"result = {text}"]), {"np": np, "pt": pt, "pytensor": pytensor}, scope)
    values = {signal: np.ones(4), flag: not is_full}
    assert len(scope["result"].eval(values, mode="FAST_COMPILE")) == (5 if is_full else 3)
