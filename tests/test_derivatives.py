"""Each kind of derivative and each edge of a gradient, against the fault that it is there to catch."""

from pathlib import Path

import pytest
from helpers import script, trial, write

FAULTY = """
    import pytensor.tensor as pt
    import numpy as np
    from pytensor.gradient import zero_grad
    from pytensor.graph.op import Op
    from pytensor.graph.basic import Apply
    from pytensor.graph.op import Op
    from pytensor.scalar import basic as ps
    from pytensor.tensor.elemwise import Elemwise

    from conformance import case, each, floats

    def sine_with_slope(slope):
        class Sin(ps.Sin):
            def pullback(self, inputs, outputs, cotangents):
                return [cotangents[0] * slope(inputs[0])]

        return Elemwise(Sin())

    class Doubled(Op):
        __props__ = ("forward",)

        def __init__(self, forward):
            self.forward = forward

        def make_node(self, x):
            return Apply(self, [x], [x.type()])

        def perform(self, node, inputs, outputs):
            outputs[0][0] = 2 * inputs[0]

        def pullback(self, inputs, outputs, cotangents):
            return [2 * cotangents[0]]

        def pushforward(self, inputs, outputs, tangents):
            return [pt.mul(self.forward, tangents[0])]

    @case(variants="grad forward", without="shapes")
    def wrong_forward_rule(x=floats(4)):
        return Doubled(forward=3)(x)

    @case(variants="forward", without="shapes")
    def broken_forward_rule(x=floats(4)):
        return Doubled(forward=None)(x)

    @case(variants="derivatives", without="values shapes")
    def wrong_for_one_option(x=floats(4), factor=each(1, 2)):
        return sine_with_slope(lambda x: factor * ps.cos(x))(x)

    class SineWithHeldSlope(Op):
        itypes = otypes = [pt.dvector]

        def perform(self, node, inputs, outputs):
            outputs[0][0] = np.sin(inputs[0])

        def pullback(self, inputs, outputs, gradients):
            return [gradients[0] * pt.cos(zero_grad(inputs[0]))]

    @case(variants="grad second", without="values shapes")
    def slope_held_constant(x=floats(4)):
        return SineWithHeldSlope()(x)

    @case(variants="grad", without="shapes")
    def wrong_when_tiny(x=floats(12)):
        return sine_with_slope(lambda x: ps.cos(x) * (1 + (abs(x) < 1e-7)))(x)

    @case(variants="grad", without="shapes")
    def wrong_when_large(x=floats(12)):
        return sine_with_slope(lambda x: ps.cos(x) * (1 + (x > 30)))(x)

    @case(variants="grad autodiff", without="values shapes")
    def masked(x=floats(6)):
        return pt.switch(x > 0, pt.sqrt(x), 0)

    @case(variants="derivatives", without="shapes")
    def sound(x=floats(6), y=floats(6)):
        return pt.gamma(x) + x // y

    @case(variants="grad", without="shapes")
    def overflows_as_written(x=floats(12)):
        return pt.exp(x) / (2 + pt.exp(x))
    """


@pytest.fixture
def failing(executor):
    def samples(graph, backend="py"):
        row = trial(executor, f"faulty.{graph}", write("faulty.py", FAULTY)).row(backend)
        assert row.decided and {finding.status for finding in row.findings} <= {"wrong_value"}, row.message
        return {finding.sample for finding in row.findings}

    return samples


def test_forward_holds_an_ops_own_rule_to_finite_differences(failing):
    assert not failing("wrong_forward_rule[grad]")
    assert "ordinary" in failing("wrong_forward_rule[forward]")


def test_a_broken_forward_rule_is_not_taken_for_a_missing_one(executor):
    row = trial(executor, "faulty.broken_forward_rule[forward]", write("faulty.py", FAULTY)).row("cvm")
    assert row.status == "error" and "Cannot convert None" in row.message


@pytest.mark.parametrize(
    ("rule", "is_broken"), [("raise NotImplementedError", False), ("return helper()", True)]
)
def test_check_and_forward_agree_on_whether_a_rule_is_broken_or_missing(cli, rule, is_broken):
    program = f"""
        def helper():
            raise NotImplementedError("a slip")

        def pullback(op, inputs, outputs, gradients):
            {rule}

        class Twice(pytensor.graph.Op):
            itypes = otypes = [pt.dvector]
            pullback = pushforward = pullback

            def perform(self, node, inputs, outputs):
                outputs[0][0] = 2 * inputs[0]

        from conformance._execution.graphs.gradient_rules import is_a_missing_rule
        try:
            pytensor.grad(Twice()(x).sum(), x)
        except NotImplementedError as error:
            print("missing" if is_a_missing_rule(error) else "broken")
        pytensor.function([x], -x)([1.0])
        """
    assert cli("check", script(program), "--own-backend")[0] == is_broken
    assert Path("reports/latest/script.log").read_text().split() == ["broken" if is_broken else "missing"]


def test_a_derivative_gets_the_zeros_at_which_it_exists_and_no_others(executor):
    cases = """
        import pytensor.tensor as pt
        from conformance import case, floats

        @case(variants="reverse")
        def polynomial(x=floats(12)):
            return pt.cumprod(x, 0)

        @case(variants="reverse")
        def kinked(x=floats(12)):
            return abs(x)
        """
    smooth, kinked = (
        trial(executor, f"zeros.{n}[reverse]", write("zeros.py", cases)) for n in ("polynomial", "kinked")
    )
    assert {finding.sample for finding in smooth.row("cvm").findings} == {"smooth_zeros"}
    (values,) = (s.arguments[0].value for s in kinked.graph.samples if s.name == "smooth_zeros")
    assert kinked.row("cvm").status == "pass" and 0 not in values and 0.5 in values


def test_second_catches_a_slope_that_is_right_and_cannot_be_differentiated(failing):
    assert not failing("slope_held_constant[grad]")
    assert failing("slope_held_constant[second]") == {"ordinary"}


def test_reverse_catches_a_gradient_that_is_wrong_for_a_later_option(failing):
    assert not failing("wrong_for_one_option[factor:1+grad]")
    assert failing("wrong_for_one_option[factor:2+reverse]") == {"ordinary"}


@pytest.mark.parametrize("edge", ["tiny", "large"])
def test_a_gradient_that_is_wrong_on_one_edge_is_caught_there(failing, edge):
    assert failing(f"wrong_when_{edge}[grad]") == {edge}


def test_autodiff_is_jaxs_own_gradient(failing):
    assert not failing("masked[grad]", "jax")
    assert failing("masked[autodiff]", "jax") == {"ordinary"}


@pytest.mark.parametrize("graph", ["sound[grad]", "sound[forward]", "overflows_as_written[grad]"])
def test_a_pole_a_staircase_and_an_overflow_as_written_are_no_fault(failing, graph):
    assert not failing(graph)


def test_a_derivative_that_only_changes_the_graph_runs_on_the_reference_alone(cli):
    path = write("faulty.py", FAULTY)
    status, output, _ = cli("run", path, "--id=faulty.wrong_forward_rule[forward]", "-b", "py", "-n", "1")
    assert status == 1 and "1 new" in output
