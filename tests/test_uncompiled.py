"""`run --uncompiled`: the backends' rewrites, and no compiler."""

import sys
from pathlib import Path

import numpy as np
import pytensor.tensor as pt
from helpers import command, graph_of, harness, rows_in, write

from conformance._judging.trial import Trial
from conformance._reduce.reduction import Reducer

BACKEND = "cvm-uncompiled"


def test_it_shows_a_faulty_rewrite_and_says_that_no_generated_code_ran():
    wrong, right = "algebra.floor_division_by_one[plain]", "unary.exp[plain]"
    words = ("run", "--uncompiled", "--no-known", "--id", wrong, "--id", right)
    assert harness(*words).returncode == 1
    rows = rows_in()
    assert {key: row["status"] for key, row in rows.items()} == {
        (graph, backend): status
        for graph, status in ((wrong, "wrong_value"), (right, "pass"))
        for backend in (BACKEND, "numba-uncompiled")
    }
    assert all("No generated code ran" in " ".join(row["notes"]) for row in rows.values())


def test_the_ledger_knows_its_rows_and_records_none(cli):
    assert cli("run", "--uncompiled", "--id", "algebra.floor_division_by_one[plain]")[0] == 0
    assert cli("update", "reports/latest", "--into", "ledger")[0] == 2 and not Path("ledger").exists()


def test_a_fused_loop_overflows_and_divides_as_generated_code_does(executor):
    x, y = pt.dvector("x"), pt.dvector("y")
    graph = graph_of(pt.exp(x // y) + x, {x: [1.0, 2.0], y: [0.0, 1.0]})
    assert Trial(graph, executor, reference=BACKEND).row(BACKEND).status == "pass"


def test_two_rewrites_with_one_fault_are_both_named(executor):
    x = pt.ivector("x")
    graph = graph_of(x ** np.float64(2), {x: [50000]})
    row = Reducer(executor, 60).reduce(graph, Trial(graph, executor, reference=BACKEND).row(BACKEND)).row
    assert row.findings[0].cured_by[:2] == ["local_pow_specialize", "local_pow_to_nested_squaring"]
    assert row.rewrite == "local_pow_specialize" and '"cvm"' in row.reproducer_source
    assert command([sys.executable, write("script.py", row.reproducer_source)]).returncode == 1


def test_a_listed_fault_is_known_where_python_words_it_otherwise(cli):
    assert cli("run", "--uncompiled", "--id", "scanning.all_but_the_last_steps[reverse]")[0] == 0
    (row,) = rows_in().values()
    assert [(f["status"], f["known"]) for f in row["findings"]] == [
        ("error", "rewrite-scan-steps-go-negative")
    ]
