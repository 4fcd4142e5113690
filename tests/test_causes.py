import ast
import json
import re
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from helpers import command, environment, row, write
from msgspec import structs

from conformance._data.causes import Cause, Fix, Shown, ranked
from conformance._data.locations import LEDGER
from conformance._ledger.format import read_all
from conformance._ledger.matching import Ledger
from conformance._ledger.scripts import Ending, recorded, run_script
from conformance._ledger.verifying import verification
from conformance._reports.bug_report import bug_report
from conformance._reports.cause_list import ALONE, APART, FIXES, grouped
from conformance._reports.regression_test import regression_test

OWN = """\
[[known]]
id = "mine"
title = "<script>x</script> in `a < b`"
cause = "It is *wrong*."
upstream = "javascript:alert(1)"

[[known.symptom]]
backends = ["jax", "py"]
status = "error"
message = "JSONDecodeError"
covers = { a = ["large"] }
"""
ORDER = "jax-unravel-index-ignores-order"


def test_causes_rank_by_harm_and_then_by_the_default_backend():
    causes = {
        "limit": Cause("", harm="limit", backends=["numba"]),
        "unclassified": Cause(""),
        "dtype": Cause("", harm="dtype", every_backend=True),
        "error": Cause("", harm="error", backends=["numba"]),
        "jax and mlx": Cause("", harm="wrong", backends=["jax", "mlx"]),
        "numba": Cause("", harm="wrong", backends=["numba"]),
        "rewrite": Cause("", harm="wrong", backends=["py"], every_backend=True),
        "a model's": Cause("", harm="wrong", backends=["jax"], reach="model"),
        "a spelling": Cause("", harm="wrong", every_backend=True, reach="unusual"),
    }
    order = [
        "a model's",
        "rewrite",
        "numba",
        "jax and mlx",
        "a spelling",
        "error",
        "dtype",
        "limit",
        "unclassified",
    ]
    assert [name for name, _ in ranked(causes)] == order


def test_each_shipped_entry_is_ready_to_report():
    ledger = read_all([LEDGER])
    for entry in ledger.known:
        assert entry.title and entry.harm and entry.fault and entry.met_by and entry.where, entry.id
        assert ledger.script_of(entry), entry.id
        assert entry.reach or entry.harm not in ("wrong", "error"), entry.id
        assert (entry.reach == "model") == (LEDGER / "models" / f"{entry.id}.py").exists(), entry.id
        for file, _, name in (place.partition("::") for place in entry.where):
            package = find_spec(file.partition("/")[0])
            if package is None and file.startswith(f"{entry.needs}/"):
                continue
            source = (Path(package.origin).parent.parent / file).read_text(encoding="utf-8")
            assert all(part in source for part in name.split(".")), (entry.id, name)


def listed_in(printed):
    return re.findall(r"(?m)^  ([\w-]+): ", printed)


def test_the_list_and_the_page_have_the_same_ranking(cli):
    status, printed, _ = cli("causes", "-v", "-b", "jax", "--out", "page")
    listed = listed_in(printed)
    assert status == 0 and listed == re.findall('id="cause-(.*?)"', Path("page/causes.html").read_text())
    ids = ["jax-random-ignores-dtype", "jax-categorical-takes-logit", "rewrite-floor-division-by-one", ORDER]
    assert [name for name in listed if name in [*ids, "jax-drops-assertions"]] == [
        *ids,
        "jax-drops-assertions",
    ]
    assert not any(name.startswith("numba-") for name in listed)
    assert "rewrite-floor-division-by-one" not in listed_in(cli("causes", "-b", "jax", "--own")[1])


def test_fixes_lead_by_the_harm_that_they_remove_and_what_is_not_to_fix_stands_apart():
    causes = {name: Cause("", harm="dtype", fault="pytensor") for name in "abcd"}
    causes |= {name: Cause("", harm="wrong", fault="pytensor") for name in "efg"}
    causes |= {"h": Cause("", harm="wrong", fault="design"), "i": Cause("", fault="library", library="JAX")}
    fixes = [Fix(names, "", "", [], [*names]) for names in ("abc", "ef", "dz")]
    parts = grouped(causes, fixes)
    assert {part: ["".join(dict(g.members)) for g in groups] for part, groups in parts.items()} == {
        FIXES: ["ef", "abc"],
        ALONE: ["g", "d"],
        APART: ["h", "i"],
    }


def test_a_fix_has_a_box_and_a_script_for_each_of_its_causes(cli):
    ledger = read_all([LEDGER])
    members = [name for fix in ledger.fix for name in fix.causes]
    assert len(members) == len({*members}) and {*members} <= ledger.homes.keys()
    for fix in ledger.fix:
        status, issue, _ = cli("causes", fix.id)
        assert (status, issue.count("- [ ] "), issue.count("```python")) == (0, *[len(fix.causes)] * 2)
        assert len(issue) < 65_536


def test_the_page_has_what_each_script_printed():
    assert recorded().keys() == {entry.id for entry in read_all([LEDGER]).known if entry.holds_on("cpu")}
    assert "pymc 6.5.0" in recorded()["pymc-car-draws-solve-twice"].versions


def test_an_entry_of_the_first_format_is_listed_and_its_text_stays_text(cli):
    plain = OWN.replace('upstream = "javascript:alert(1)"', "").replace('"mine"', '"plain"')
    _, printed, _ = cli("causes", "--no-known", "--known", write("own.toml", OWN + plain), "--out", ".")
    assert "Not classified (2)" in printed and "1 never searched for" in printed
    page = Path("causes.html").read_text()
    assert page.count("<script") == 2 and 'href="javascript' not in page and "<code>a &lt; b</code>" in page


def test_text_stays_text_in_a_bug_report():
    cause = Cause("x[1:] of 2**53 in py_<name>, and `a_b`", title="one\n# two")
    report = bug_report(cause, 'print("```")', [], Shown("```\n", "exits with status 1", []))
    assert "# BUG: one # two\n" in report and r"x\[1:\] of 2\*\*53 in py\_\<name\>, and `a_b`" in report
    assert '````python\nprint("```")\n````' in report and "````text\n```\n````" in report


@pytest.mark.parametrize(
    ("library", "heading"),
    [("", "PyTensor version information:"), ("PyMC", "PyMC version information:"), ("MLX", "To Reproduce")],
)
def test_a_report_has_the_headings_of_its_projects_template(library, heading):
    assert f"### {heading}\n" in bug_report(Cause("why", library=library), "", [])


def test_a_bug_report_holds_what_its_script_prints(cli):
    status, report, _ = cli("causes", "rewrite-floor-division-by-one")
    script, printed, versions = re.findall(r"(?s)```\w+\n(.*?)```", report)
    done = command([sys.executable, write("script.py", script)])
    assert (status, done.returncode) == (0, 1) and "DESIRED: array([-3.,  0.,  3.])" in printed
    assert printed.partition("AssertionError:")[2] == done.stderr.partition("AssertionError:")[2]
    assert 'File "script.py"' in printed and sys.prefix not in report and versions.startswith("pytensor ")
    assert report.startswith("# BUG: `x // 1` is") and "`local_div_by_one` in `pytensor/tensor/" in report


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("", "passes"),
        ("assert False", "fault"),
        ("raise SystemExit(1)", "fault"),
        ("import json; json.loads('')", "fault"),
        ("raise RuntimeError('a late JSONDecodeError')", "fault"),
        ("import json; json.dumps(json)", "other_failure"),
        ("import json; json.JSONDecodeErrors", "other_failure"),
        ("import JSONDecodeError", "other_failure"),
        ("assert (", "other_failure"),
        ("import os; os.abort()", "other_failure"),
    ],
)
def test_a_script_that_fails_for_another_reason_does_not_show_the_fault(source, shown):
    (entry,) = read_all([write("own.toml", OWN)]).known
    assert run_script(source).shows(entry) == shown


@pytest.mark.parametrize(
    ("words", "script", "complaint"),
    [
        ("causes mine", None, "mine has no script"),
        ("causes mine", "pass", "passes on PyTensor"),
        ("causes mine", "missing", "fails for another reason: it raises NameError"),
        ("causes mien", None, "try mine"),
        ("causes -b jaxx", None, "unknown backend 'jaxx'"),
        ("run --cause mine -b numba", None, "mine shows on jax, py, not on numba"),
        ("run --cause mine -k a", None, "chooses the graphs itself"),
    ],
)
def test_what_cannot_be_reported_or_verified_is_refused(cli, words, script, complaint):
    if script:
        write("reproducers/mine.py", script)
    status, printed, errors = cli(*words.split(), "--no-known", "--known", write("own.toml", OWN))
    assert (status, printed) == (2, "") and complaint in errors


PASSES, FAILS = Ending(0, ""), Ending(1, "", "AssertionError", "own_check")


@pytest.mark.parametrize(
    ("found", "ending", "outcome"),
    [
        (row("a"), PASSES, "fixed"),
        (row("a", undecided={"nan": "why"}), PASSES, "fixed"),
        (row("a"), FAILS, "not_fixed"),
        (row("a", "error", sample="large", message="JSONDecodeError"), PASSES, "not_fixed"),
        (row("a", "wrong_value", sample="large"), PASSES, "not_fixed"),
        (row("a", "error", sample="compile"), PASSES, "not_fixed"),
        (row("a", "unsupported"), PASSES, "undecided"),
        (row("a", "inconclusive"), PASSES, "undecided"),
        (row("a", undecided={"large": "why"}), PASSES, "undecided"),
        (row("a"), Ending(1, "", "NameError", "slip"), "undecided"),
    ],
)
def test_a_cause_is_fixed_only_if_it_is_shown_right(found, ending, outcome):
    write("reproducers/mine.py", "")
    ledger = Ledger(environment(), [write("own.toml", OWN)], shipped=False, anywhere=True)
    both = ledger.annotate(found), row("a", backend="py")
    rows = [structs.replace(one, sample_names=["nan", "large"]) for one in both]
    assert verification(ledger.content.known[0], ledger, rows, lambda _: ending).outcome == outcome


@pytest.mark.slow
def test_a_real_fix_is_verified(cli, plantable_pytensor, planted):
    status, printed, _ = cli("run", "--cause", ORDER)
    assert status == 1 and f"{ORDER} is not fixed: it still shows in" in printed
    dispatch = plantable_pytensor / "pytensor/link/jax/dispatch/extra_ops.py"
    original, call = dispatch.read_text(), "jnp.unravel_index(indices, dims)"
    fix = f"{call} if op.order == 'C' else jnp.unravel_index(indices, dims[::-1])[::-1]"
    try:
        dispatch.write_text(original.replace(call, fix))
        done = planted("none", "run", "--cause", ORDER)
    finally:
        dispatch.write_text(original)
    assert done.returncode == 0 and "and its script passes" in done.stdout, done.stdout + done.stderr
    results = json.loads(Path("reports/latest/results.json").read_bytes())
    assert [v["outcome"] for v in results["run"]["verifications"]] == ["fixed"] and not results["stale"]


def test_one_projects_causes_are_listed_alone(cli):
    listed = listed_in(cli("causes", "--project", "pymc")[1])
    assert listed and all(name.startswith("pymc-") for name in listed)
    assert "the projects are JAX, MLX" in cli("causes", "--project", "Theano")[2]


def test_every_script_becomes_a_test_that_needs_nothing_of_ours():
    ledger = read_all([LEDGER])
    for entry in ledger.known:
        source = regression_test(entry.id, entry.as_cause(), ledger.script_of(entry).read_text())
        assert isinstance(ast.parse(source).body[-1], ast.FunctionDef) and "conformance" not in source, (
            entry.id
        )


def test_a_printed_test_fails_by_its_fault_and_leaves_the_settings_alone(cli):
    printed = cli("causes", "rewrite-logistic-drops-broadcast", "--test")[1]
    after = "\n\ndef test_after():\n    assert pytensor.config.on_opt_error == 'warn'\n"
    done = command(
        [sys.executable, "-m", "pytest", "-p", "no:conformance", write("test_it.py", printed + after)]
    )
    assert printed.startswith("# For tests/tensor/rewriting/test_math.py")
    assert "1 failed, 1 passed" in done.stdout and "The type of the replacement" in done.stdout
