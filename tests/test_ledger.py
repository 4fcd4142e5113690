import codecs
from contextlib import closing
from pathlib import Path

import pytensor.tensor as pt
import pytest
from helpers import environment, graph_of, row, run_of, trial, write
from planted import DamagesInC

from conformance._data.errors import UsageError
from conformance._data.finding import Finding
from conformance._data.graph import Program
from conformance._data.locations import LEDGER
from conformance._execution.graphs.description import signature_of
from conformance._fronts.examination.examining import Examination
from conformance._judging.imitations import IMITATIONS
from conformance._judging.trial import Trial
from conformance._ledger.caveats import caveats
from conformance._ledger.drafting import draft, support_text
from conformance._ledger.format import read_all
from conformance._ledger.matching import Ledger
from conformance._pymc.helpers import state_space
from conformance._pymc.variables import known_faults
from conformance._runner.settings import Settings

TEXT = """\
format = 1

[[known]]
id = "slight"
cause = "Loses digits, naïvely."
pytensor = ">=3.4.1"
platforms = ["linux-*"]

[[known.symptom]]
backends = ["jax"]
status = "wrong_value"
max_error = 1e-6
reduced = ["Erf(float64)"]
covers = { a = ["large"], b = ["*"] }

[[support]]
backend = "jax"
platform = "linux-x86_64"
tier = "full"
packages = { pytensor = "3.4.1", jax = "0.12.2" }
declines = ["declined"]
"""


def ledger(text=TEXT, **where):
    return Ledger(environment(**where), [write("known.toml", text)], shipped=False)


def slight(case="a", **changes):
    return row(case, **{"status": "wrong_value", "sample": "large", "error": 1e-8} | changes)


def test_what_is_listed_is_known():
    assert ledger().annotate(slight()).known
    assert ledger().annotate(slight("b", sample="any")).known


@pytest.mark.parametrize(
    "change",
    [
        {"case": "c"},
        {"sample": "nan"},
        {"status": "crash"},
        {"backend": "mlx"},
        {"error": 0.1},
        {"error": None},
    ],
)
def test_failing_in_any_other_way_is_new(change):
    assert ledger().annotate(slight(**change)).is_new


@pytest.mark.parametrize("where", [{"pytensor": "3.3.0"}, {"platform": "darwin-arm64"}])
def test_an_entry_holds_only_where_it_says(where):
    assert ledger(**where).annotate(slight()).is_new


def test_a_known_finding_does_not_hide_a_new_one_in_its_row():
    both = slight()
    both.findings.append(Finding("ordinary", "wrong_value", "", error=1e-8))
    assert ledger().annotate(both).is_new


@pytest.mark.parametrize(("signature", "known"), [("Erf(float64)", True), ("Add+Erf(float64)", False)])
def test_a_graph_without_an_id_matches_by_its_reduced_form(signature, known):
    found = slight("model.py:3", matched_by_signature=True, finding={"signature": signature})
    assert ledger().annotate(found).known is known


@pytest.mark.parametrize(
    ("listed", "signature", "minimal", "known"),
    [
        ("Erf+*(float64)", "Add+Erf(float64)", True, True),
        ("Erf+*(float64)", "Add+Erf(float64)", False, False),
        ("Erf+*(float64)", "Add+Erfc(float64)", True, False),
        ("Erf+*(float64)", "Add+Erf(float32, float64)", True, False),
        ("Erf+*(float64)", "Add+Erf(float64) on NaN", True, False),
        ("Erf(*)", "Erf(int8)", False, True),
        ("Erf(*)", "Add+Erf(int8)", True, False),
        ("Add(float32, *)", "Add(float32, uint32)", True, True),
        ("Add(float32, *)", "Add(float64, uint32)", True, False),
        ("Add(float32, int64)", "Add(float32)", True, False),
        ("Add(float32)", "Add(float32, int64)", True, True),
        ("Add(float32)", "Add(float32, uint64)", True, False),
    ],
)
def test_a_star_stands_for_other_ops_or_dtypes(listed, signature, minimal, known):
    found = slight(
        "fuzz:1:1", matched_by_signature=True, finding={"signature": signature, "minimal": minimal}
    )
    assert ledger(TEXT.replace("Erf(float64)", listed)).annotate(found).known is known


@pytest.mark.parametrize("listed", ["Erf(*)", "Erf+*(float64)"])
def test_a_star_needs_something_else_to_tell_the_cause(listed):
    with pytest.raises(UsageError, match="needs a `message`, `max_error` or `rewrite`"):
        ledger(TEXT.replace("Erf(float64)", listed).replace("max_error = 1e-6", ""))


def test_a_fault_of_mixed_dtypes_does_not_sign_for_one_of_them():
    x, i = pt.fvector(), pt.lvector()
    assert signature_of(Program([x, i], [x + i])) == "Add(float32, int64)"


def test_an_entry_is_stale_once_all_its_graphs_ran_without_it():
    assert ledger().stale([row("a")]) == []
    assert ledger().stale([row("a"), slight("b")]) == []
    assert [entry.fails for entry in ledger().stale([row("a"), row("b")])] == [True]
    assert [entry.fails for entry in ledger(jax="0.13").stale([row("a"), row("b")])] == [False]


@pytest.mark.parametrize(
    ("case", "pytensor", "lost"),
    [("a", "3.4.1", True), ("a", "3.5.0", True), ("a", "3.3.0", False), ("declined", "3.4.1", False)],
)
def test_lost_support(case, pytensor, lost):
    assert ledger(pytensor=pytensor).annotate(row(case, "unsupported", tier="full")).is_new is lost


def test_a_bom_and_crlf_read_the_same():
    Path("windows.toml").write_bytes(codecs.BOM_UTF8 + TEXT.replace("\n", "\r\n").encode())
    theirs, plain = read_all([Path("windows.toml")]), read_all([write("known.toml", TEXT)])
    assert (theirs.known, theirs.support) == (plain.known, plain.support)


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('"wrong_value"', '"wrong"', r"known.toml:11: Invalid enum value 'wrong'"),
        ("max_error", "max_eror", r"known.toml:12: .*unknown field `max_eror`"),
        ('"wrong_value"', '["crash", "error"]', r"known.toml:3: .*undefined = true"),
        ("format = 1", "format = 2", r"known.toml:1: "),
    ],
)
def test_a_mistake_is_told_with_its_line(old, new, complaint):
    with pytest.raises(UsageError, match=complaint):
        ledger(TEXT.replace(old, new))


def test_a_draft_is_refused_until_it_has_a_cause_and_then_covers_its_run():
    rows = [slight(), row('odd "id"', "error", message="ValueError: [a] (b) 12")]
    text = draft(run_of(rows))
    with pytest.raises(UsageError, match="unfinished draft"):
        ledger(text)
    finished = ledger(text.replace('cause = ""', 'cause = "Found."'))
    assert all(finished.annotate(one).known for one in rows)
    assert finished.annotate(slight(error=0.5)).is_new


@pytest.mark.parametrize(("sample", "signed"), [("ordinary", True), ("singular", False)])
def test_a_draft_does_not_excuse_a_whole_op_for_a_fault_on_special_values(sample, signed):
    wrong = row("a", "wrong_value", sample=sample, finding={"signature": "Solve(float64)"})
    assert ("Solve(float64)" in draft(run_of([wrong]))) is signed


@pytest.mark.parametrize("every_backend", [True, False])
def test_a_fault_of_every_backend_is_known_by_its_imitation_on_one_that_it_does_not_list(every_backend):
    text = TEXT.replace("max_error = 1e-6", 'imitation = "sign_of_nan_is_zero"')
    told = ledger(text.replace("platforms =", f"every_backend = {str(every_backend).lower()}\nplatforms ="))
    imitated = {"finding": {"imitated_by": ["sign_of_nan_is_zero"]}}
    rows = [
        slight("model.py:3", backend="mlx", matched_by_signature=True, **imitated),
        slight("model.py:3", backend="mlx", matched_by_signature=True, finding={"signature": "Erf(float64)"}),
        slight("a", backend="mlx", **imitated),
    ]
    assert [told.annotate(one).known for one in rows] == [every_backend, False, False]


def test_any_graph_is_excused_only_by_a_message_and_only_outside_the_catalog():
    text = TEXT.replace('"Erf(float64)"', '"*"')
    with pytest.raises(UsageError, match="needs a `message`"):
        ledger(text)
    told = ledger(text.replace("max_error = 1e-6", 'message = "telling"'))
    rows = [
        slight("model.py:3", message="telling", matched_by_signature=True),
        slight("model.py:3", message="other", matched_by_signature=True),
        slight("c", message="telling"),
    ]
    assert [told.annotate(one).known for one in rows] == [True, False, False]


@pytest.mark.parametrize(
    ("changes", "pytensor", "lost"),
    [
        ({"undecided": {"nan": "why"}}, "3.4.1", {}),
        ({"undecided": {"nan": "why", "zeros": "declined"}}, "3.5.0", {"zeros": "declined"}),
        ({"undecided": {"zeros": "declined"}}, "3.3.0", {}),
        # The ledger lists this sample as wrong.
        ({"undecided": {"large": "declined"}}, "3.5.0", {}),
        ({"status": "inconclusive", "message": "not built"}, "3.4.1", {"compile": "not built"}),
    ],
)
def test_lost_evidence(changes, pytensor, lost):
    found = ledger(TEXT + 'undecided = { a = ["nan"] }', pytensor=pytensor).annotate(
        row("a", tier="full", **changes)
    )
    assert (found.lost_evidence, found.is_new) == (lost, bool(lost))


def test_each_shipped_wrong_value_is_held_to_a_bound_an_answer_or_an_imitation():
    for entry in (entry for entry in read_all([LEDGER]).known if not entry.undefined):
        for symptom in (symptom for symptom in entry.symptom if symptom.status == "wrong_value"):
            bounded = symptom.max_error is not None and symptom.max_error <= 0.01
            pinned = not symptom.reduced and symptom.covers.keys() <= symptom.answers.keys()
            assert (
                bounded
                or pinned
                or symptom.imitation in {*IMITATIONS, *known_faults.NAMES, *state_space.IMITATIONS}
            ), entry.id


def test_undefined_behaviour_may_leave_its_own_samples_undecided():
    text = TEXT.replace('platforms = ["linux-*"]', "undefined = true") + "undecided = {}"
    found = row("a", tier="full", undecided={"large": "garbage", "nan": "why"})
    assert ledger(text).annotate(found).lost_evidence == {"nan": "why"}


def test_undefined_behaviour_covers_a_later_crash_unless_that_sample_dies_alone(executor):
    cases = write(
        "late.py",
        """
        import pytensor.tensor as pt
        from conformance import case, fixed

        @case(samples={"corrupts": {"x": 0.125}, "sound": {"x": 0.25}, "deadly": {"x": 0.375}})
        def heap(x=fixed(0.5)):
            return pt.arctanh(x)
        """,
    )
    found = trial(executor, "late.heap[plain]", cases).row("faulty")

    def known(undefined, sample, status="crash"):
        text = f"""
            [[known]]
            id = "overrun"
            cause = "Writes past its buffer."
            undefined = {undefined}
            symptom = [{{ backends = ["faulty"], status = "{status}", covers."{found.case}" = ["{sample}"] }}]
            """
        return {finding.sample: finding.known for finding in ledger(text).annotate(found).findings}

    assert known("true", "corrupts") == {"sound": "overrun", "deadly": None}
    for unrelated in (("false", "corrupts"), ("true", "other"), ("true", "corrupts", "side_effect")):
        assert known(*unrelated) == {"sound": None, "deadly": None}


@pytest.mark.parametrize(("undefined", "status"), [("true", "pass"), ("false", "crash")])
def test_undefined_behaviour_spares_the_backends_that_share_its_process(undefined, status):
    text = f"""
        [[known]]
        id = "overrun"
        cause = "Writes past its buffer."
        undefined = {undefined}
        symptom = [{{ backends = ["cvm"], status = "crash", covers.graph = ["*"] }}]
        """
    x, backends = pt.vector("x"), ["cvm", "py"]
    plan = Examination(Settings.here(backends), (write("known.toml", text),), False, match_by_parts=False)
    with closing(plan.examiner()) as examiner:
        rows = examiner.rows(graph_of(-DamagesInC()(x), {x: [1.0]}), backends)
    assert [found.status for found in rows] == ["pass", status]


def on(devices):
    return TEXT.replace("platforms =", f"devices = {devices}\nplatforms =")


PINNED_ON_THE_CPU = TEXT.replace('tier = "full"', 'tier = "full"\ndevice = "cpu"')
GPU_PIN = TEXT[TEXT.index("[[support]]") :].replace('["declined"]', '["a"]\ndevice = "gpu"')


@pytest.mark.parametrize(
    ("text", "device", "known"),
    [
        (TEXT, "gpu", True),
        (on(["cpu"]), "cpu", True),
        (on(["cpu"]), "gpu", False),
        (on(["gpu"]), "metal", True),
        (on(["gpu"]), "cpu", False),
    ],
)
def test_an_entry_excuses_only_on_its_devices(text, device, known):
    assert ledger(text).annotate(slight(device=device)).known is known


@pytest.mark.parametrize(
    ("text", "device", "fails"),
    [
        (PINNED_ON_THE_CPU, "cpu", [True]),
        (PINNED_ON_THE_CPU, "gpu", []),
        (PINNED_ON_THE_CPU + GPU_PIN, "gpu", [True]),
        (on(["cpu"]) + GPU_PIN, "gpu", []),
        (on(["gpu"]) + GPU_PIN, "gpu", [True]),
        (on(["gpu"]) + GPU_PIN, "cpu", []),
    ],
)
def test_an_entry_is_stale_only_on_a_device_that_showed_it(text, device, fails):
    stale = ledger(text).stale([row("a", device=device), row("b", device=device)])
    assert [entry.fails for entry in stale] == fails


@pytest.mark.parametrize(
    ("text", "lost"),
    [
        (PINNED_ON_THE_CPU, [("a", "cpu"), ("a", "gpu")]),
        (PINNED_ON_THE_CPU + GPU_PIN, [("a", "cpu"), ("declined", "gpu")]),
        (TEXT, [("a", "cpu"), ("a", "gpu")]),
    ],
)
def test_each_device_has_its_own_pin(text, lost):
    rows = [row(c, "unsupported", tier="full", device=d) for c in ("a", "declined") for d in ("cpu", "gpu")]
    assert [(one.case, one.device) for one in rows if ledger(text).annotate(one).lost_support] == lost


def test_drafts_from_a_gpu_name_it():
    run = run_of([slight(tier="quick", device="metal")])
    run.environment.devices["jax"] = "metal"
    assert 'devices = ["gpu"]' in draft(run) and 'device = "gpu"' in support_text(run, "jax", "quick")


@pytest.mark.parametrize(("status", "fixed"), [("pass", True), ("unsupported", False), ("error", False)])
def test_an_older_release_that_does_not_get_as_far_as_the_fault_has_not_fixed_it(status, fixed):
    older = ledger(TEXT.replace(">=3.4.1", ">=3.0"), pytensor="3.3.0")
    assert bool(older.stale([row("a"), row("b", status)])) is fixed


@pytest.mark.parametrize(
    ("pytensor", "device", "told"),
    [
        ("3.4.1", "cpu", []),
        ("3.4.1", "gpu", ["not made for jax on this device"]),
        ("3.5.0", "cpu", ["not made for this version: PyTensor 3.5.0 is later than 3.4.1"]),
        ("0+untagged.1.gabc", "cpu", ["has no release number"]),
        ("3.3.0", "cpu", ["pins of jax are for later versions"]),
        ("3.3.0+10.gf857e69", "cpu", ["lies between 3.3.0 and 3.4.1", "pins of jax"]),
        ("3.0.7", "cpu", ["is earlier than 3.3.0", "pins of jax"]),
    ],
)
def test_a_run_says_what_the_ledger_was_not_made_for(pytensor, device, told):
    tried = ledger('tried = ["3.4.1", "3.3.0"]\n' + PINNED_ON_THE_CPU, pytensor=pytensor)
    lines = list(caveats(tried, environment(pytensor), [row("a", tier="quick", device=device)]))
    assert all(phrase in line for phrase, line in zip(told, lines, strict=True))


@pytest.mark.parametrize(
    ("found", "pytensor", "remark"),
    [
        (
            slight(),
            "3.3.0",
            "already has an entry: slight, in known.toml. It holds only for pytensor = '>=3.4.1'",
        ),
        (slight(), "3.4.1", "This already has an entry: slight, in known.toml. The run did not read it"),
        (slight("mine", finding={"signature": "Erf(float64)"}), "3.4.1", "may already have an entry: slight"),
        (slight(backend="pytorch"), "3.4.1", "may already have an entry: slight"),
        (slight("mine", finding={"signature": "Erfc(float64)"}), "3.4.1", None),
        (slight(error=0.5), "3.4.1", None),
    ],
)
def test_a_draft_notices_a_cause_that_has_an_entry(found, pytensor, remark):
    own = write("known.toml", TEXT.replace("platforms =", "every_backend = true\nplatforms ="))
    text = draft(run_of([found], pytensor=pytensor), [own])
    assert remark in text if remark else "an entry" not in text


def test_an_imitation_that_changes_nothing_excuses_nothing(executor):
    """The graph is as wrong in Python as on the backend, and holds the imitated Op by chance."""
    cases = write(
        "shared_fault.py",
        """
        import numpy as np
        import pytensor.tensor as pt
        from conformance import case, floats

        @case(expect=lambda x: np.sign(x) * x, without="values shapes")
        def doubled(x=floats(3)):
            return 2 * pt.sign(x) * x
        """,
    )
    graph = trial(executor, "shared_fault.doubled[plain]", cases).graph
    judged = Trial(graph, executor, imitations=lambda _: ["sign_of_nan_is_zero"]).row("py")
    assert judged.status == "wrong_value"
    assert not any(finding.imitated_by for finding in judged.findings)
