"""`run --changed` on a graph that was built with the edit, and that REF may be unable to run."""

import pytensor.tensor as pt
import pytest
from helpers import row

from conformance._data.graph import Graph, Program
from conformance._execution.graphs.description import describe
from conformance._fronts.cli import pairing

MADE = Graph.without_case("made", None, [], only_on=("jax",))
RAISES = [row("made", "error", "cvm"), row("made", "inconclusive")]
RIGHT = [row("made", backend="cvm"), row("made")]
WRONG = row("made", "wrong_value", ops=["CumOp"])
KNOWN = row("made", "wrong_value", ops=["CumOp"], finding={"known": "a-cause"}, known="a-cause")


class PlantedSide:
    def __init__(self, rows, can_run=True):
        self.rows, self.can_run, self.answers = rows, can_run, []

    def begin(self, step, *_):
        self.answers += [*self.rows, None] if step == "run" else [None]

    def answer(self):
        return self.answers.pop(0)

    def ask(self, step, *_):
        return self.can_run if step == "can_run" else []


@pytest.mark.parametrize(
    ("on_ref", "can_run", "added", "with_edit", "verdict"),
    [
        (RIGHT, True, [], WRONG, "regressed"),
        (RAISES, True, [], WRONG, "regressed"),
        (RAISES, False, [], WRONG, "uncompared"),
        (RAISES, False, ["CumOp"], WRONG, "regressed"),
        (RAISES, False, [], KNOWN, "nothing"),
        (RAISES, False, ["CumOp"], KNOWN, "nothing"),
        (RAISES, False, ["CumOp"], RIGHT[1], "passed"),
    ],
)
def test_only_a_new_op_is_blamed_on_the_edit(monkeypatch, on_ref, can_run, added, with_edit, verdict):
    monkeypatch.setattr(pairing, "ready", list)
    pair = pairing.Pair(PlantedSide(on_ref, can_run), PlantedSide([RIGHT[0], with_edit]), 1, added)
    pair.examine([MADE], deadline=0)
    pair.look_for_fixes(float("inf"))
    found = {
        "regressed": pair.arrivals.regressed,
        "uncompared": pair.uncompared,
        "passed": pair.arrivals.passed_alone,
    }
    assert [name for name, keys in found.items() if keys] == [verdict] * (verdict != "nothing")
    assert ("made" in pair.examined) == (verdict in ("regressed", "passed"))


def test_a_graph_that_cannot_be_printed_is_still_described():
    sums = pt.cumsum(x := pt.dvector(), axis=0)
    del sums.owner.op.mode
    description = describe(Program([x], [sums]), narrow=False)
    assert description.ops == ["CumOp"]
    assert "cannot be printed: AttributeError" in description.text


@pytest.mark.parametrize(("added", "uncompared"), [(["CumOp"], set()), ([], {"made"})])
def test_a_fault_on_the_reference_counts_where_the_edited_backend_is_right(monkeypatch, added, uncompared):
    monkeypatch.setattr(pairing, "ready", list)
    with_edit = [row("made", "wrong_value", "cvm", ops=["CumOp"]), RIGHT[1]]
    pair = pairing.Pair(PlantedSide(RAISES, can_run=False), PlantedSide(with_edit), 1, added)
    pair.examine([MADE], deadline=0)
    pair.look_for_fixes(float("inf"))
    assert pair.set_aside == pair.uncompared == uncompared
