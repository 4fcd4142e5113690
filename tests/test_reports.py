"""`report`, `compare`, `coverage` and the stored format."""

import json
import re
import shlex
from pathlib import Path

import jsonschema
import numpy as np
import pytensor.tensor as pt
import pytest
from helpers import ROOT, graph_of, harness, row, rows_in, run_of, write

from conformance._judging.judges.histograms import Quantity
from conformance._judging.trial import Trial
from conformance._pymc import trust
from conformance._reports import comparison, markdown, terminal
from conformance._reports import storage as stored
from conformance._reports.columns import columns_of
from conformance._reports.comparison import kind_of_change
from conformance._reports.coverage import table

CONTRACT = """
{"format": 1,
 "environment": {"python": "3.13.0", "platform": "linux-x86_64", "packages": {"pytensor": "3.3.0"}},
 "results": [{"case": "a", "backend": "jax", "status": "error", "known": false, "ops": ["Sum"],
              "message": "ValueError", "a_later_field": 1}]}
"""


def test_the_published_schema_is_current_and_fits():
    published = json.loads((ROOT / "docs/results.schema.json").read_bytes())
    assert published == json.loads(json.dumps(stored.schema()))
    run_of([row("a", "error")], "run", shard=(1, 2))
    for text in (CONTRACT, Path("run/results.json").read_text()):
        jsonschema.validate(json.loads(text), published)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(json.loads(CONTRACT.replace('"error"', '"fine"')), published)


def test_the_fields_of_the_contract_are_enough(cli):
    write("bare/results.json", CONTRACT)
    run_of([row("a")], "passing")
    assert cli("report", "bare")[0] == 0
    assert cli("compare", "passing", "bare")[0] == 1
    assert cli("compare", "bare", "bare")[0] == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CONTRACT[:90], "truncated or not JSON"),
        ("", "truncated or not JSON"),
        ("[1]", "not a results file"),
        ('{"format": 1, "tests": []}', "not a results file"),
        ('{"format": 2}', "format 2 is newer"),
    ],
)
@pytest.mark.parametrize("words", [["report"], ["compare", "run"]])
def test_a_bad_results_file_is_named_with_the_cause(cli, words, text, cause):
    write("run/results.json", text)
    status, _, errors = cli(*words, "run")
    assert status == 2 and f"run/results.json: {cause}" in errors


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        ("pass", "wrong_value", comparison.BROKE),
        ("unsupported", "wrong_value", comparison.BROKE),
        ("wrong_dtype", "error", comparison.BROKE),
        ("pass", "unsupported", comparison.LOST),
        ("wrong_dtype", "unsupported", comparison.LOST),
        ("crash", "pass", comparison.FIXED),
        ("unsupported", "pass", comparison.GAINED),
        ("missing_error", "crash", comparison.BROKE),
        ("error", "inconclusive", comparison.UNDECIDED),
        ("error", "unsupported", comparison.OTHER),
        ("error", "not_run", comparison.ONLY_OLD),
        ("error", None, comparison.ONLY_OLD),
        (None, "error", comparison.ONLY_NEW),
    ],
)
def test_kinds_of_change(old, new, kind):
    sides = [[run_of([row("same"), *([row("a", status)] if status else [])])] for status in (old, new)]
    compared = comparison.compare(*sides)
    assert list(compared.changes) == [kind]
    assert compared.exit_status == (kind in (comparison.BROKE, comparison.LOST, comparison.UNDECIDED))


@pytest.mark.parametrize(("error", "kind"), [(3e-8, comparison.LOST), (0.5, comparison.OTHER)])
def test_a_refusal_is_a_loss_unless_the_result_was_plainly_wrong(error, kind):
    assert comparison.kind_of_change(row("a", "wrong_value", error=error), row("a", "unsupported")) == kind


def test_what_was_right_before_is_listed_first():
    old, new = [row("a", "error"), row("b")], [row(name, "wrong_value") for name in "ab"]
    broke = comparison.compare([run_of(old)], [run_of(new)]).changes[comparison.BROKE]
    assert [change.case for change in broke] == ["b", "a"]


def test_a_divergent_row_that_fails_on_another_sample_has_regressed():
    old, new = row("a", "wrong_value", sample="nan"), row("a", "wrong_value", sample="ordinary")
    assert comparison.kind_of_change(old, new) == comparison.BROKE


def test_a_sample_that_the_old_run_lacked_is_no_regression_where_that_can_be_told():
    new = row("a", "wrong_value", sample="long", samples=3)
    assert (
        comparison.kind_of_change(row("a", "wrong_value", sample="nan", samples=1), new) == comparison.OTHER
    )
    # One sample passed, and the row does not say which.
    old = row("a", "wrong_value", sample="nan", samples=2, samples_passed=1)
    found = comparison.compare([run_of([old])], [run_of([new])])
    assert found.regressions == 1 and "more samples than in the old run: 1" in found.warnings[0]


@pytest.mark.parametrize(("had", "kind"), [("ordinary", comparison.OTHER), ("long", comparison.BROKE)])
def test_a_row_that_names_its_samples_tells_an_added_one(had, kind):
    old = row("a", "wrong_value", sample="nan", samples=2, samples_passed=1, sample_names=["nan", had])
    assert comparison.kind_of_change(old, row("a", "wrong_value", sample="long", samples=3)) == kind


@pytest.mark.parametrize(
    "new", [run_of([row("b")]), run_of([row("a")], complete=False), run_of([row("a")], shard=(1, 2))]
)
def test_comparing_with_nothing_or_a_part_is_no_pass(new):
    assert comparison.compare([run_of([row("a")])], [new]).exit_status == 2


def test_compare_in_three_forms_with_text_kept_as_text(cli):
    run_of([row("a"), row("b", "crash")], "old")
    run_of([row("a", "error", message="<img> `x` | @all\nmore"), row("b")], "new", pytensor="3.5.0")
    status, out, _ = cli("compare", "old", "new", "--out", "out")
    assert status == 1
    assert "pytensor: 3.4.1 -> 3.5.0" in out and "b on jax: crash -> pass" in out
    assert "`` error: <img> `x` \\| @all more `` |" in Path("out/compare.md").read_text()
    assert "<img" not in Path("out/compare.html").read_text()


def test_shards_become_one_column_and_other_releases_stand_beside_it(cli):
    runs = [
        run_of([row("a")], "runs/1", shard=(1, 3)),
        run_of([row("b", "error")], "runs/2", shard=(2, 3)),
        run_of([row("a")], "runs/old", pytensor="3.3.0"),
    ]
    assert [(c.title, c.score) for c in columns_of(runs)] == [
        ("jax (PyTensor 3.4.1)", "50%"),
        ("jax (PyTensor 3.3.0)", "100%"),
    ]
    assert "Missing shard 3/3" in cli("report", "runs", "--out", "page")[1]
    assert "Missing shard 3/3" in Path("page/index.html").read_text()


def test_coverage_counts_only_what_reached_the_backend():
    rows = [
        row("a", subject=["Exp", "Log"], reached=["Exp"]),
        row("b", subject=["Sum"], reached=["Sum"]),
        row("c", "wrong_dtype", subject=["Sum"], reached=["Sum"]),
        row("d", "unsupported", subject=["Unique"]),
        row("e", subject=["Eig"], in_python=["Eig"]),
    ]
    assert table(columns_of([run_of(rows)]), ["Exp", "Log", "Sum", "Unique", "Eig", "Novel"]) == {
        "Exp": ["passes"],
        "Log": ["rewritten"],
        "Sum": ["diverges"],
        "Unique": ["unsupported"],
        "Eig": ["in Python"],
        "Novel": ["no case"],
    }


def test_coverage_answers_from_the_pins_and_blames_the_op_that_was_declined(cli):
    pytest.importorskip("mlx.core")
    header, *lines = (re.split(r"  +", line.strip()) for line in cli("coverage")[1].strip().splitlines())
    on_mlx = {line[0]: line[header.index("mlx")] for line in lines if len(line) == len(header)}
    assert (
        on_mlx["SortOp"] == "passes"
        and on_mlx["Unique"] == "unsupported"
        and "not run" not in on_mlx.values()
    )
    assert all(on_mlx[op].endswith("declined") for op in ("ARange", "Pad", "Repeat"))
    assert not any("declined" in on_mlx[op] or on_mlx[op] == "unsupported" for op in ("Cholesky", "Join"))


def test_a_refusal_names_the_op_that_was_declined(executor):
    pytest.importorskip("mlx.core")
    x, n = pt.dvector(), pt.lscalar()
    graph = graph_of(pt.concatenate([x, pt.arange(n) * 1.0]), {x: [1.0], n: 2})
    assert Trial(graph, executor).row("mlx").declined_op == "ARange"


def test_coverage_takes_its_ops_from_the_installed_pytensor(cli, monkeypatch):
    from conformance._execution.graphs import ops as _ops

    monkeypatch.setitem(_ops.installed(), "Novel", object)
    run_of([row("a", subject=["Erf"], reached=["Erf"])], "run")
    lines = [line.split() for line in cli("coverage", "run")[1].splitlines()]
    assert ["Erf", "passes"] in lines and ["Erfc", "not", "run"] in lines and ["Novel", "no", "case"] in lines


@pytest.mark.parametrize("words", ["compare old new", "compare old new --markdown", "draft new"])
def test_output_keeps_its_text_in_an_ascii_locale(words):
    run_of([row("zoë")], "old")
    run_of([row("zoë", "error", message="kaput")], "new")
    assert "zoë" in harness(*words.split(), PYTHONIOENCODING="ascii").stdout


def wrong(error, answer, result=0):
    return row(
        "a", "wrong_value", error=error, finding={"answer": answer, "result": result, "known": "cause"}
    )


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        (wrong(1e-9, "r: 0=1.0"), wrong(1.5e-9, "r: 1=2.0"), "Changed otherwise"),
        (wrong(1e-9, "r: 0=1.0"), wrong(0.5, "r: 0=1.5"), "Broke"),
        (wrong(0.5, "r: 0=1.5"), wrong(0.5, "r: 0=1.5", result=1), "Broke"),
        (wrong(0.5, "r: 0=1.5"), wrong(0.5, "r: 0=1.5 1=3.0"), "Broke"),
        (wrong(None, "r: 0=3"), wrong(None, "r: 0=3"), None),
        (wrong(None, "r: 0=3"), wrong(None, "r: 0=103"), "Broke"),
        (row("a"), row("a", undecided={"nan": "why"}), "Lost evidence"),
        (wrong(0.5, "r: 0=1.5"), row("a", "inconclusive"), "Lost evidence"),
        (row("a", undecided={"nan": "why"}), row("a"), None),
    ],
)
def test_a_known_error_that_grows_or_moves_and_lost_evidence_are_regressions(old, new, kind):
    assert kind_of_change(old, new) == kind


def about(case, ops, status="pass", **fields):
    return row(case, status, subject=ops, reached=ops, ops=ops, **fields)


@pytest.mark.parametrize(
    ("others", "states"),
    [
        ([about("sum", ["Sum"], "wrong_value")], ["passes", "masked", "diverges"]),
        ([about("other", ["Exp", "Sum"], "wrong_value")], ["passes", "masked", "diverges"]),
        ([], ["suspected", "suspected", "suspected"]),
    ],
)
def test_coverage_blames_the_faulty_op_and_not_its_neighbours(others, states):
    ops = ["Log", "Mul", "Sum"]
    rows = [about("log", ["Log"]), about("all", ops, "wrong_value"), *others]
    assert [state for (state,) in table(columns_of([run_of(rows)]), ops).values()] == states


def test_coverage_does_not_blame_the_subjects_of_graphs_that_share_another_op():
    rows = [row(op, "wrong_value", subject=[op], reached=[op], ops=[op, "Sum"]) for op in ("Log", "Mul")]
    assert table(columns_of([run_of(rows)]), []) == {"Log": ["suspected"], "Mul": ["suspected"]}


def test_a_histogram_keeps_every_draw_and_a_heavy_tail_does_not_squeeze_it():
    expected = np.linspace(0, 1, 1000)
    histogram = Quantity("x", expected, np.append(expected[2:] + 0.5, [1e9, np.nan])).histogram()
    assert (sum(histogram.expected), sum(histogram.got)) == (1000, 1000)
    assert (histogram.bins[-1], histogram.got[-1]) == ("not finite", 1)
    assert max(histogram.expected) < 100 and histogram.got[:5] == [0] * 5


def test_a_summary_that_is_cut_short_shows_every_backend():
    rows = [*(row(f"g{n}", "error") for n in range(100)), row("rare", "crash", "mlx")]
    assert "rare" in markdown.summary([run_of(rows)])


def test_a_rows_command_gives_its_verdict_again_and_keeps_the_report(cli):
    graph = "algebra.cosh_then_arccosh[plain]"
    assert cli("run", "--id", graph, "-b", "py", "--no-known", "-n", "1")[0] == 1
    for report, next_report in (("latest", "rerun"), ("rerun", "rerun-2")):
        before = {path: path.read_bytes() for path in Path("reports", report).glob("*.*")}
        first = rows_in(f"reports/{report}", "py")[graph]
        assert cli(*shlex.split(first["rerun"])[1:])[0] == 1
        assert rows_in(f"reports/{next_report}", "py")[graph]["findings"] == first["findings"]
        assert before == {path: path.read_bytes() for path in before}


@pytest.mark.parametrize(
    ("effect", "standing"), [("foreign_value", trust.Standing.TRUSTED), ("later_call", trust.Standing.WRONG)]
)
def test_only_a_side_effect_on_the_numbers_costs_trust(effect, standing):
    step = row("step", "side_effect", finding={"effect": effect}, roles=["draws"])
    assert trust.table([step]) == {"jax": {"draws": standing}}


@pytest.mark.parametrize("before", ["pass", "inconclusive", "unsupported", "error", "timeout"])
@pytest.mark.parametrize("after", ["wrong_value", "wrong_shape", "missing_error", "crash"])
def test_what_becomes_silently_wrong_or_a_crash_is_a_regression(cli, before, after):
    run_of([row("graph", before, sample="compile")], "old"), run_of([row("graph", after)], "new")
    assert cli("compare", "old", "new")[0] == 1


def test_a_backend_or_a_shard_that_was_not_run_is_said_first(cli):
    run_of([row("graph"), row("graph", backend="mlx")], "old")
    run_of([row("graph")], "new", pytensor="3.5.0", shard=(1, 2))
    first, second, *_ = cli("compare", "old", "new")[1].splitlines()
    assert "Missing shard 2/2" in first and second.startswith("The new run has nothing of mlx")


def test_only_what_a_check_answers_for_fails_it_on_a_known_cause():
    def status(named, status="wrong_value", accepted=False, **fields):
        known = row("graph", status, known=True, finding={"known": "cause", "accepted": accepted}, **fields)
        return run_of([known], answers_for=named).conclusion.exit_status

    assert status(["jax"]) == status([], in_use=True) == status([], for_all_backends=True) == 1
    assert status([]) == status(None, in_use=True) == status(["jax"], "wrong_dtype") == 0
    assert status(["jax"], accepted=True) == 0


def test_rows_with_one_symptom_are_one_short_entry_unless_verbose(capsys):
    about = {"message": "kaput", "subject": ["Sum"], "graph": "Sum [id A]", "rerun": "the command"}
    run = run_of(
        [row(f"graph{n}", "error", backend, **about) for n in range(6) for backend in ("jax", "mlx")]
    )
    terminal.summary(run)
    out = capsys.readouterr().out
    assert (
        out.count("kaput") == 1 and "11 more like it" in out and "the command" in out and "[id A]" not in out
    )
    terminal.summary(run, verbose=True)
    assert capsys.readouterr().out.count("[id A]") == 12
