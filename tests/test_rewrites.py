"""Rewrites that raise, and which rewrites a graph fires."""

from dataclasses import replace

import pytensor
import pytensor.tensor as pt
from helpers import graph_of, rows_in, run_of, write
from pytensor.compile.builders import OpFromGraph
from pytensor.compile.mode import Mode

from conformance._data.graph import Program
from conformance._execution.firing import fired_on
from conformance._judging.trial import Trial
from conformance._pymc import trust
from conformance._pymc.answer import Answer
from conformance._runner.rewrite_survey import survey
from conformance._runner.settings import Settings
from conformance._sources.catalog.selection import Selection, select
from conformance._sources.rewrites.inventory import unable_to_fire

x = pt.dvector("x")
MODE = Mode("py", "fast_run")


def test_a_rewrite_that_raises_fails_the_run(cli):
    write(
        "mine.py",
        """
        import pytensor.tensor as pt
        from conformance import case, floats

        @case(without="values shapes")
        def stumbling(x=floats(3)):
            return pt.arcsinh(x)
        """,
    )
    assert cli("run", "mine.py", "-b", "misrewritten", "-n", 1)[0] == 1
    found = rows_in(backend="misrewritten")["mine.stumbling[plain]"]
    (finding,) = found["findings"]
    assert (finding["failed_rewrite"], finding["exception"]) == ("stumbles", "KeyError")
    assert (found["status"], found["samples_passed"]) == ("error", 1)


def test_a_failed_rewrite_neither_hides_a_wrong_value_nor_stands_for_one(executor):
    def judged(output):
        graph = replace(graph_of(output, {x: [0.5, 1]}), roles=("log-density",))
        return Trial(graph, executor, with_reference=False).row("misrewritten")

    right, wrong = judged(pt.arcsinh(x)), judged(pt.arcsinh(pt.exp(-x)))
    assert trust.table([right]) == {"misrewritten": {"log-density": trust.Standing.TRUSTED}}
    assert "stumbles" in str(Answer.of([right], {})) and not run_of([right]).conclusion.own_graph_diverges
    assert wrong.status == wrong.leading_finding.status == "wrong_value" and len(wrong.findings) == 2
    assert trust.table([wrong]) == {"misrewritten": {"log-density": trust.Standing.WRONG}}


def test_a_rewrite_counts_where_it_changes_a_graph_or_an_inner_graph():
    def fired(output):
        return set(fired_on(Program([x], [output]), MODE))

    wrapped = OpFromGraph([x], [pt.log(1 + x)])(x)
    looped = pytensor.scan(lambda s: pt.log(1 + s), outputs_info=[x], n_steps=3, return_updates=False)
    assert all("local_log1p" in fired(output) for output in (pt.log(1 + x), wrapped, looped))
    assert fired(pt.log(x)) == set()
    # A rewrite of the whole graph, and one that PyTensor runs as a member of a group.
    assert "merge1" in fired(pt.sin(x) * pt.sin(x)) and "local_useless_elemwise" in fired(pt.eq(x, x))


def test_the_survey_counts_graphs_by_mode_and_knows_the_names_in_the_inventory():
    graphs = select(Selection(ids=["algebra.log_of_one_plus[plain]"]))
    found = survey(graphs, Settings.here(["cvm"]), lambda done: None)
    assert found.counts["jax"]["local_log1p"] == 1 and found.counts["jax"]["local_expm1"] == 0
    assert "fuse_elemwise" in found.counts["numba"].keys() - found.counts["cvm"].keys()
    assert unable_to_fire().keys() <= found.names - found.fired
