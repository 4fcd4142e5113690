"""The long axes of a case's samples."""

import numpy as np
import pytest
from helpers import trial, write

from conformance import case, fixed, floats, indices, matrices
from conformance._sources.catalog.samples import samples_of

CASES = """
    import numpy as np
    import pytensor.scalar as ps
    import pytensor.tensor as pt
    from pytensor.tensor.elemwise import Elemwise

    from conformance import case, floats

    @case(variants="int16 layouts", expect=np.sort, without="values")
    def zeros_above_100(x=floats(5)):
        return pt.sort(x) * (x.shape[0] <= 100)

    @case(expect=lambda x, y: x + y[:3], without="values short")
    def fixed_length(x=floats(3), y=floats(5)):
        return x + y[:3]

    @case(expect=lambda x, y: x * (y + 1), without="values")
    def cancels_inside(x=floats(3, 4), y=floats(4)):
        a, b = ps.float64(), ps.float64()
        return Elemwise(ps.Composite([a, b], [a * b + a]))(x, y)
    """


def shapes(function, label="plain", **options):
    declared = case(function, **options)
    samples = samples_of(declared, declared.variants[label])
    return {s.name: [np.shape(argument.value) for argument in s.arguments] for s in samples if s.lengthened}


def test_equal_axes_grow_together_and_indices_follow():
    def rows(x=floats(5, 3), y=floats(3), i=indices(4, into=5)): ...

    assert shapes(rows) == {
        "long": [(1031, 3), (3,), (4,)],
        "long_last": [(5, 1031), (1031,), (4,)],
        "all_long": [(67, 37), (37,), (41,)],
    }
    assert list(shapes(rows, "float32", variants="float32")) == ["all_long"]
    assert not shapes(rows, without="shapes") and not shapes(rows, "static", variants="static")


def test_a_matrix_passes_32_rows_and_a_fixed_axis_stays():
    def solved(a=matrices(4, 4), b=floats(4, 2), scale=fixed([1.0, 2.0])): ...

    assert shapes(solved)["all_long"] == [(41, 41), (41, 2), (2,)]


def test_a_sort_that_gives_zeros_above_100_is_caught_in_every_variant(executor):
    path = write("sized.py", CASES)
    for label, failing in {"plain": "long", "int16": "all_long", "layouts": "long_strided"}.items():
        row = trial(executor, f"sized.zeros_above_100[{label}]", path).row("py")
        assert failing in {finding.sample for finding in row.findings}


def test_a_case_that_cannot_take_a_long_axis_still_passes(executor):
    row = trial(executor, "sized.fixed_length[plain]", write("sized.py", CASES)).row("py")
    assert row.status == "pass" and set(row.undecided) == {"long", "all_long"}


def test_cancellation_inside_an_inner_graph_is_no_fault_on_thousands_of_elements(executor):
    row = trial(executor, "sized.cancels_inside[plain]", write("sized.py", CASES)).row("py")
    assert (row.status, row.undecided) == ("pass", {})


@pytest.mark.parametrize("graph", ["many.five_operands[plain]", "ordering.argsort[axis:-1+int16]"])
def test_the_order_of_a_sum_and_of_ties_is_free_on_long_samples(executor, graph):
    assert trial(executor, graph).row("jax" if "argsort" in graph else "py").status == "pass"


@pytest.mark.parametrize(("mistaken", "status"), [(True, "wrong_value"), (False, "pass")])
def test_a_wrongly_inferred_shape_shows_only_in_the_shape_variant(executor, mistaken, status):
    cases = write(
        f"inferring_{mistaken}.py",
        f"""
        from pytensor.graph import Apply, Op
        from conformance import case, floats

        class Tail(Op):
            def make_node(self, x):
                return Apply(self, [x], [x.type()])

            def perform(self, node, inputs, outputs):
                outputs[0][0] = inputs[0][1:].copy()

            def infer_shape(self, *arguments):
                return [(arguments[-1][0][0] - {int(not mistaken)},)]

        @case(variants="shape", without="shapes")
        def tail(x=floats(4)):
            return Tail()(x)
        """,
    )
    assert trial(executor, f"{cases.stem}.tail[plain]", cases).row("cvm").status == "pass"
    assert trial(executor, f"{cases.stem}.tail[shape]", cases).row("cvm").status == status
