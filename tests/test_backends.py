"""Real backends, and the referee over them."""

import uuid

import numpy as np
import pytensor.tensor as pt
import pytest
from helpers import graph_of, trial, write

from conformance._data.graph import Program
from conformance._data.observation import Compiled, Observation, Outcome, Value
from conformance._execution.cache.store import default_location
from conformance._execution.graphs.description import signature_of
from conformance._judging.trial import Trial
from conformance._judging.verdict.row import judge_row

x, y = pt.dvectors("x", "y")


@pytest.mark.parametrize(
    ("graph_id", "backend", "status"),
    [
        ("advanced_read.gradient_of_batched_trace[plain]", "mlx", "pass"),
        ("advanced_write.set_columns_by_list[plain]", "mlx", "pass"),
        ("repeating.repeat_by_vector[plain]", "mlx", "unsupported"),
        ("joining.join_of_unit_length[plain]", "numba", "pass"),
        ("reducing.sum_of_float32[plain]", "jax", "wrong_dtype"),
        ("bounds.read_array[plain]", "jax", "missing_error"),
        ("bounds.read_array[plain]", "cvm", "pass"),
        ("advanced_read.row_mask[plain]", "jax", "unsupported"),
        ("advanced_read.row_mask[plain]", "mlx", "unsupported"),
        ("unary.abs[complex128]", "cvm", "pass"),
        ("ordering.sort[axis:0]", "c", "unsupported"),
        ("state.running_total[plain]", "mlx", "side_effect"),
        ("distributions.normal[plain]", "jax", "pass"),
        ("scanning.map_over_no_rows[plain]", "cvm", "wrong_shape"),
        ("scanning.last_of_run_time_steps[plain]", "py", "missing_error"),
    ],
)
def test_status_on_the_pinned_versions(executor, graph_id, backend, status):
    assert trial(executor, graph_id).row(backend).status == status


def test_the_referee_overrules_the_reference_and_clears_a_backend_that_is_right(executor):
    judged = Trial(graph_of(x // y, {x: [1.0], y: [0.1]}), executor)
    assert judged.row("cvm").status == "wrong_value"
    assert judged.row("jax").status == "pass"


@pytest.mark.parametrize(
    ("got", "status"),
    [([4.0, 2.0], "wrong_value"), ([1.0, np.inf], "inconclusive"), ([np.nan, np.nan], "pass")],
)
def test_a_singular_system_has_no_ordinary_answer(executor, got, status):
    a = pt.dmatrix("a")
    graph = graph_of(pt.linalg.solve_triangular(a, x, lower=True), {a: [[2, 0], [1, 0]], x: [2, 3]})
    judged = Trial(graph, executor)
    seen = Observation(Compiled(), {"only": Outcome([Value(np.array(got))])})
    description = judged.evidence.refereeing.description
    assert judge_row(graph, "any", description, judged.hearings(None), seen).status == status


def test_a_faulty_rewrite_is_convicted(executor):
    assert Trial(graph_of(pt.exp(-x), {x: [1.0]}), executor).row("misrewritten").status == "wrong_value"


@pytest.mark.parametrize(
    ("output", "values"),
    [(pt.log(1 + x), [1e-20, 1e-13]), (pt.log(1 + pt.exp(x)), [800.0]), (pt.floor(x / 49 * 49), [1.0])],
    ids=["lost digits", "overflow", "floor of a rounded value"],
)
def test_an_ill_conditioned_graph_convicts_nobody(executor, output, values):
    judged = Trial(graph_of(output, {x: values}), executor)
    assert not any(judged.row(backend).diverges for backend in ("cvm", "py", "jax"))


def test_a_removed_op_and_a_python_fallback_earn_no_coverage(executor):
    removed = trial(executor, "algebra.log_of_exp[plain]").row("py")
    assert removed.status == "pass" and "Log" in removed.subject and "Log" not in removed.reached
    fallback = trial(executor, "ordering.sort[axis:0]").row("cvm")
    assert (fallback.in_python, fallback.reached) == (["SortOp"], [])


def test_a_wrong_gradient_is_convicted_by_finite_differences(executor):
    path = write(
        "gradients.py",
        """
        from planted import WrongGradient
        from conformance import case, floats

        @case(variants="grad", without="values shapes")
        def scaled(x=floats(3)):
            return WrongGradient()(x)
        """,
    )
    row = trial(executor, "gradients.scaled[grad]", path).row("cvm")
    assert (row.status, row.findings[0].judge) == ("wrong_value", "finite differences")


def test_a_batched_expectation_may_write_into_its_arguments(executor):
    path = write(
        "writing.py",
        """
        import numpy as np
        from conformance import case, floats

        @case(variants="batched:y", expect=lambda x, y: np.add(x, y, out=x), without="values shapes")
        def added(x=floats(3), y=floats(3)):
            return x + y
        """,
    )
    assert trial(executor, "writing.added[batched:y]", path).row("py").status == "pass"


def test_a_broadcast_that_the_reference_refuses_must_raise_elsewhere(executor):
    judged = Trial(graph_of(x + y, {x: [1.0, 2.0], y: [1.0]}), executor)
    assert [judged.row(backend).status for backend in ("cvm", "jax", "mlx")] == [
        "pass",
        "pass",
        "missing_error",
    ]


def test_a_signature_tells_an_op_under_one_flag_from_another():
    signatures = [signature_of(Program([x], [op(x, axis=0)])) for op in (pt.cumsum, pt.cumprod)]
    assert signatures == ["CumOp{mode=add}(float64)", "CumOp{mode=mul}(float64)"]


def test_a_device_without_float64_is_compared_at_float32_and_can_still_fail(executor):
    values = {x: np.linspace(0.1, 2, 7)}
    row = Trial(graph_of(pt.exp(x), values), executor).row("narrow")
    assert (row.status, row.device) == ("pass", "metal")
    assert "Compared at float32" in row.notes[0]
    assert Trial(graph_of(pt.arcsinh(x), values), executor).row("narrow").status == "wrong_value"


@pytest.mark.parametrize(
    "order", ["-shared -fPIC {source}", "{source} -shared -fPIC"], ids=["mlx", "pytorch"]
)
def test_a_kernel_goes_through_the_store_in_either_order_of_its_command(executor, order):
    source = write("kernel.cpp", f"// {uuid.uuid4()}\nint f() {{ return 1; }}\n")
    words = ["g++", *order.format(source=source).split(), "-o", str(source.with_suffix(".so"))]
    stored = set(default_location().glob("objects/*/*"))
    list(executor.ask("mlx", "subprocess:check_output", words))
    library = source.with_suffix(".so").read_bytes()
    assert any(
        path.read_bytes().endswith(library)
        for path in set(default_location().glob("objects/*/*")) - stored
        if path.exists()
    )
