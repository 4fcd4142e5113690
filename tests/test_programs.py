"""What `check` makes of a program that runs as it does alone, with gradients and rewrites of its own."""

import json
from pathlib import Path

import pytest
from helpers import rows_in, script, statuses, write

WRONG_GRADIENT = """
# The gradient of sinh loses its factor.
type(pt.sinh.scalar_op).pullback = lambda op, inputs, outputs, gradients: gradients
pytensor.function([x], {})([0.5, 1.0])
"""


@pytest.mark.slow
def test_the_program_keeps_its_default_linker(cli):
    write(
        "model.py",
        """
        import pytensor
        x = pytensor.tensor.dvector()
        pytensor.function([x], -x)([1.0])
        print(type(pytensor.function([x], -x).maker.linker).__name__)
        """,
    )
    status, out, _ = cli("check", "model.py", "-b", "py", "--out", "out")
    assert status == 0 and "NumbaLinker" in Path("out/script.log").read_text()
    assert "model.py:4: a function was compiled, but no input of it was seen" in out
    assert cli("check", "model.py", "-b", "py", "--strict")[0] == 2


@pytest.mark.parametrize(
    "derivative",
    [
        "pytensor.grad(pt.sinh(x).sum(), x)",
        "pytensor.gradient.jacobian(pt.sinh(x), x)",
        "pytensor.gradient.hessian((x * pt.sinh(x)).sum(), x)",
        "pytensor.gradient.pushforward(pt.sinh(x), x, x + 1)",
        "pytensor.grad(pt.sinh(y := 2 * x).sum(), y)",
        "pytensor.grad(pt.sinh(y := x.type()).sum(), y), givens={y: 2 * x}",
    ],
)
def test_a_gradient_that_is_wrong_on_every_backend_is_found(cli, derivative):
    status, out, _ = cli("check", script(WRONG_GRADIENT.format(derivative)), "-b", "py")
    assert status == 1 and "py: the gradient CANNOT BE TRUSTED" in out
    assert rows_in()["model.py:6:gradient", "cvm"]["findings"][0]["judge"] == "finite differences"


@pytest.mark.parametrize(
    "cost",
    [
        "pt.maximum(x, 0)",
        "pt.sqrt(x)",
        "pytensor.gradient.disconnected_grad(x) * x",
        "pt.sin(3e4 * x)",
    ],
)
def test_kinks_boundaries_and_gradients_changed_on_purpose_are_no_finding(cli, cost):
    path = script(
        f"pytensor.function([x], pytensor.grad(({cost}).sum(), x), mode='FAST_COMPILE')([0.0, 1.0])"
    )
    assert cli("check", path, "-b", "py")[0] == 0


def test_sound_derivatives_of_every_kind_are_shown_right(cli):
    path = script(
        """
        y, z = pt.outer(x, x), x.type()
        slopes = [pytensor.gradient.pushforward(pt.sinh(x), x, x + 1), pytensor.grad(pt.sinh(y).sum(), y)]
        pytensor.function([x], [*slopes, pytensor.grad(pt.sinh(z).sum(), z)], givens={z: 2 * x})([0.5, 1.0])
        """
    )
    assert cli("check", path, "-b", "py", "--strict")[0] == 0
    assert [status for name, status in statuses(backend="cvm").items() if "gradient" in name] == ["pass"] * 3


@pytest.mark.slow
def test_a_rewrite_to_exclude_is_tried_where_no_backend_is_right(cli):
    path = script("pytensor.function([x], pytensor.grad((x * pt.arccosh(pt.cosh(x))).sum(), x))([-2.0])")
    _, out, _ = cli("check", path, "-b", "py")
    assert "Way round: Write `pt.abs(x)`. Or set PYTENSOR_FLAGS=optimizer_excluding=useless_Arccosh" in out
    assert "optimizer_excluding=useless_Arccosh_of_Cosh" in out
    assert "wrong results on py, though" in out


def test_a_rewrite_before_compiling_is_held_to_the_graph_before_it(cli):
    path = script(
        """
        y = pytensor.graph.rewrite_graph(pt.arccosh(pt.cosh(x)) + 1, include=("canonicalize", "specialize"))
        pytensor.function([x], y, mode="FAST_COMPILE")([-2.0])
        """
    )
    status, out, _ = cli("check", path, "-b", "py")
    assert statuses(backend="cvm") == {"model.py:5": "pass", "model.py:5:rewrite": "wrong_value"}
    assert status == 1 and "gets wrong results on every backend" in out
    assert "Nothing new" not in Path("reports/latest/index.html").read_text()


@pytest.mark.slow
def test_a_hang_in_a_rewrite_names_the_function_and_the_rewrite(cli, monkeypatch):
    monkeypatch.setattr("conformance._fronts.cli.check._LEAST_PATIENCE", 0)
    path = script(
        """
        @pytensor.tensor.rewriting.basic.register_canonicalize
        @pytensor.graph.node_rewriter([pt.sinh])
        def never_ends(fgraph, node):
            while True: pass
        pytensor.function([x], pt.sinh(x), mode="CVM")
        """
    )
    status, out, _ = cli("check", path, "-b", "py", "--timeout", 8)
    assert (
        status == 1
        and statuses() == {("model.py:8", "cvm"): "timeout"}
        and "in the rewrite never_ends" in out
    )


def test_calls_in_a_forked_child_are_recorded(cli):
    path = script(
        """
        f = pytensor.function([x], pt.sin(x), mode="FAST_COMPILE")
        child = __import__("multiprocessing").get_context("fork").Process(target=f, args=([1.0],))
        child.start(), child.join()
        """
    )
    assert cli("check", path, "-b", "faulty")[0] == 1


@pytest.mark.slow
def test_functions_of_a_spawned_child_are_recorded(cli):
    path = script(
        """
        def work():
            pytensor.function([x], pt.sin(x))([1.0])
        if __name__ == "__main__":
            pytensor.function([x], -x)([1.0])
            child = __import__("multiprocessing").get_context("spawn").Process(target=work)
            child.start(), child.join()
        """
    )
    assert cli("check", path, "-b", "faulty")[0] == 1
    assert statuses(backend="faulty") == {"model.py:5": "wrong_value", "model.py:7": "pass"}


def test_a_notebook_runs_with_its_magics(cli):
    cells = [
        "import pytensor, pytensor.tensor as pt\n!echo hello",
        "x = pt.dvector()\n%time f = pytensor.function([x], -x, mode='FAST_COMPILE')\nf([1.0])",
    ]
    write(
        "model.ipynb",
        json.dumps(
            {"cells": [{"cell_type": "code", "source": [cell], "execution_count": None} for cell in cells]}
        ),
    )
    assert cli("check", "model.ipynb", "-b", "py")[0] == 0
    assert [name.rpartition(":")[0] for name in statuses(backend="py")] == ["model.ipynb:cell_2"]
    write("broken.ipynb", "{")
    assert "not a notebook" in cli("check", "broken.ipynb")[2]


def test_a_float32_mask_does_not_disarm_finite_differences(cli):
    cost = "(pt.sinh(x) + pt.switch(x > 0, np.float32(0), np.float32(-np.inf))).sum()"
    assert cli("check", script(WRONG_GRADIENT.format(f"pytensor.grad({cost}, x)")), "-b", "py")[0] == 1


def test_a_gradient_may_not_raise_where_its_cost_is_finite(cli):
    broken = WRONG_GRADIENT.replace(
        ": gradients", ": [pytensor.raise_op.Assert()(gradients[0], inputs[0].sum() < 0)]"
    )
    broken = broken.replace("type(pt.sinh.scalar_op)", "type(pt.cumsum(x).owner.op)")
    assert cli("check", script(broken.format("pytensor.grad(pt.cumsum(x).sum(), x)")), "-b", "py")[0] == 1
    assert statuses()["model.py:6:gradient", "cvm"] == "error"


def test_a_known_cause_does_not_excuse_a_wrong_gradient_that_merely_holds_its_op(cli):
    gradient = "pytensor.grad((pt.sinh(x) + pt.gammaln(x)).sum(), x)"
    assert cli("check", script(WRONG_GRADIENT.format(gradient)), "-b", "py")[0] == 1


def test_a_python_function_of_the_script_is_replayed(cli):
    write(
        "model.py",
        """
        import pytensor, pytensor.tensor as pt
        from pytensor.compile import ops

        @getattr(ops, "wrap_py", ops.as_op)([pt.dvector], [pt.dvector])
        def doubled(x):
            return 2 * x

        x = pt.dvector()
        pytensor.function([x], doubled(x), mode="FAST_COMPILE")([1.0])
        """,
    )
    assert cli("check", "model.py", "-b", "py", "--strict")[0] == 0
    assert set(statuses().values()) == {"pass"}
