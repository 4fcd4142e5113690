"""`update` writes what runs showed, and excuses nothing that has no cause."""

import shutil
from pathlib import Path

import pytest
from helpers import ROOT, environment, row, write
from msgspec.structs import replace

from conformance._data.errors import UsageError
from conformance._data.locations import LEDGER
from conformance._data.results import FORMAT, Results
from conformance._ledger.caveats import caveats
from conformance._ledger.folder import Folder
from conformance._ledger.format import read_all
from conformance._ledger.matching import Ledger
from conformance._reports import storage

CAUSES = """
# Ours.
[[known]]
id = "refuses"
cause = "It refuses."  # traced in a debugger

[[known.symptom]]
backends = ["jax"]
status = "error"
message = "telling"
reduced = ["*"]
[known.symptom.covers]
# Whatever the values are.
a = ["ordinary"]

[[known]]
id = "off"
cause = "It is off."

[[known.symptom]]
backends = ["jax"]
status = "wrong_value"
covers.b = ["ordinary"]
answers.b.ordinary = ["result 0, shape 2: 0=1"]
"""
HERE = replace(environment(), compiler="gcc", blas="no-blas")
MAC = replace(HERE, platform="darwin-arm64", compiler="clang", blas="accelerate")
KNOWN = Path("known")


def at(release, where=HERE):
    return replace(where, packages=where.packages | {"pytensor": release})


def refusing(case="a", **fields):
    return row(case, "error", message="a telling word", tier="full", **fields)


def off(value=1, **fields):
    return row("b", "wrong_value", tier="full", finding={"answer": f"result 0, shape 2: 0={value}"}, **fields)


def passing(case, **fields):
    return row(case, tier="full", sample_names=["ordinary"], **fields)


@pytest.fixture
def update(cli):
    write(KNOWN / "ours.toml", CAUSES)

    def run(*shards, where=HERE):
        shutil.rmtree("runs", ignore_errors=True)
        for n, rows in enumerate(shards):
            storage.write(Results(FORMAT, where, list(rows)), Path("runs", str(n)))
        return cli("update", "runs", "--into", KNOWN, "--no-known")[:2]

    return run


def ledger(where=HERE):
    return Ledger(where, [KNOWN], shipped=False)


def texts():
    return {file: file.read_text() for file in KNOWN.rglob("*.toml")}


def test_expectations_move_out_of_the_causes_and_their_comments_stay(update):
    assert update([refusing()], [off()])[0] == 0
    ours = (KNOWN / "ours.toml").read_text()
    assert "covers" not in ours and "answers" not in ours
    assert all(comment in ours for comment in ("# Ours.", "# traced in a debugger", "# Whatever the values"))
    assert [ledger().annotate(one).known for one in (refusing(), off(), off(2))] == [True, True, False]
    before = texts()
    assert "is up to date" in update([refusing(), off()])[1] and texts() == before


def test_a_finding_is_recorded_only_under_a_cause_that_accounts_for_it(update):
    other = row("d", "error", message="other words", tier="full")
    status, out = update([refusing(), refusing("c"), other, off(2)])
    assert [ledger().annotate(one).known for one in (refusing("c"), other, off(2))] == [True, False, False]
    assert status == 1 and "c on jax: refuses" in out and "jax: error in d" in out and "Gone" not in out
    shutil.copy("runs/drafts.toml", KNOWN)
    with pytest.raises(UsageError, match="unfinished draft"):
        ledger()


def test_a_draft_under_the_id_of_a_cause_adds_to_it(update):
    update([off(2)], where=MAC)
    draft = Path("runs/drafts.toml").read_text()
    write(KNOWN / "drafts.toml", draft.replace("jax-wrong_value-1", "off"))
    assert update([off(2)], where=MAC)[0] == 0 and not (KNOWN / "drafts.toml").exists()
    assert [ledger(where).annotate(off(n)).known for where in (HERE, MAC) for n in (1, 2, 3)] == [
        True,
        True,
        False,
    ] * 2


def test_a_cause_that_is_gone_excuses_nothing_from_that_release_on(update):
    update([refusing(), off()])
    assert "Gone on PyTensor 3.5.0: refuses on jax" in update([passing("a")], where=at("3.5.0"))[1]
    releases = ("3.4.1", "3.5.0", "3.5.0+3.gabc", "3.6.0", "0+untagged")
    assert [ledger(at(r)).annotate(refusing()).known for r in releases] == [True, False, False, False, False]
    assert ledger(at("3.5.0")).annotate(off()).known and not ledger(at("3.5.0")).stale([passing("a")])


def test_the_ledger_moves_to_an_older_release_and_back(update):
    update([refusing(), off(), passing("c")])
    pins = (KNOWN / "support/jax.toml").read_text()
    update([passing("a"), row("c", "unsupported", tier="full")], where=at("3.3.8"))
    assert ledger().annotate(refusing()).known and not ledger(at("3.3.8")).stale([passing("a")])
    assert update([refusing(), passing("c")])[0] == 0 and (KNOWN / "support/jax.toml").read_text() == pins


def test_a_sample_that_is_right_again_is_no_longer_excused(update):
    update([refusing(), refusing("c")])
    assert "c on jax, ordinary: refuses" in update([refusing(), passing("c")])[1]
    assert not ledger().annotate(refusing("c")).known


def test_another_machine_is_bound_by_the_nearest_pins_until_it_has_its_own(update):
    update([refusing(), passing("c"), passing("d")])
    declined = [row(case, "unsupported", tier="full") for case in "cd"]
    assert all(ledger(MAC).annotate(one).lost_support for one in declined)
    assert "the pins of linux-x86_64 gcc no-blas bind" in "".join(caveats(ledger(MAC), MAC, declined))
    assert not ledger(MAC).stale([passing("a")])
    out = update([passing("a"), declined[0]], where=MAC)[1]
    assert "Now declined: c on jax" in out and "Gone" not in out
    assert [ledger(w).annotate(one).lost_support for w in (HERE, MAC) for one in declined] == [
        True,
        True,
        False,
        True,
    ]
    assert [entry.fails for entry in ledger().stale([passing("a")])] == [True]


def test_the_absence_of_numpyro_is_no_loss_and_any_other_refusal_is(update):
    for_numpyro = row(
        "c", "unsupported", message="Implementation is available if NumPyro is installed.", tier="full"
    )
    update([passing("c")], where=replace(HERE, packages=HERE.packages | {"numpyro": "0.22.0"}))
    update([for_numpyro])
    assert not ledger().annotate(for_numpyro).lost_support
    assert ledger().annotate(row("c", "unsupported", tier="full")).lost_support


def test_a_sample_that_is_newer_than_a_pin_has_lost_no_evidence(update):
    update([passing("c")])
    undecided = replace(passing("c"), undecided={"smooth_zeros": "why"})
    assert ledger().annotate(undecided).lost_evidence
    (pin,) = Path().glob("*/support/jax.toml")
    pin.write_text(pin.read_text().replace("samples = 2", "samples = 1"))
    assert not ledger().annotate(undecided).lost_evidence


def test_a_sample_that_is_newer_than_the_entry_is_told_and_then_recorded(update):
    long = ledger().annotate(off(5, sample="long"))
    assert long.known and "newer than its ledger entry: long" in "".join(caveats(ledger(), HERE, [long]))
    assert not ledger().annotate(row("b", "crash", sample="long")).known
    assert not ledger().annotate(off(sample="large")).known
    update([off(5, sample="long")])
    found = [
        ledger().annotate(one)
        for one in (off(5, sample="long"), off(6, sample="long"), off(sample="all_long"))
    ]
    assert [one.known for one in found] == [True, False, False] and not found[0].findings[0].on_newer_sample


def test_a_run_with_other_settings_is_refused(update):
    assert update([passing("a")], where=replace(HERE, settings={"optimizer_excluding": "fusion"}))[0] == 2
    assert list(texts()) == [KNOWN / "ours.toml"]


def test_a_later_ledger_may_bound_a_shipped_cause():
    bound = write("bound.toml", '[[known]]\nid = "rewrite-arccosh-of-cosh"\npytensor = "<3.4.1"')
    own = Ledger(HERE, [bound])
    assert not any(own.holds(entry) for entry in own.content.known if entry.id == "rewrite-arccosh-of-cosh")


def covered(ledger):
    return {
        (
            entry.id,
            entry.cause,
            backend,
            str(s.status),
            s.message,
            s.max_error,
            graph,
            sample,
            str(s.answers.get(graph)),
        )
        for entry in ledger.known
        for s in entry.symptom
        for backend in s.backends
        for graph, samples in s.covers.items()
        for sample in samples
    }


def test_a_released_ledger_keeps_all_that_it_says_when_it_is_rewritten():
    KNOWN.mkdir()
    shutil.copy(ROOT / "tests/released/567e191/ledger.toml", KNOWN)
    before = read_all([KNOWN])
    assert Folder(KNOWN).save(before)
    after = read_all([KNOWN])
    assert covered(after) == covered(before) != set() and after.support == before.support


@pytest.mark.slow
def test_the_shipped_expectations_are_as_update_writes_them():
    shutil.copytree(LEDGER, KNOWN)
    assert Folder(KNOWN).save(read_all([KNOWN])) == []


def test_a_fix_that_is_recorded_and_then_reverted_fails_the_run(planted, cli):
    cause, graph = (
        "rewrite-backward-slice-of-one-reads-first",
        "rearranging.slice_of_one_element[step:backward]",
    )
    fixed = planted("without local_dimshuffle_subtensor", "run", "--id", graph)
    assert f"Stale ledger entry {cause}" in fixed.stdout and "`update`" in fixed.stdout
    assert cli("update", "reports/latest", "--into", KNOWN)[0] == 0
    assert (
        planted("without local_dimshuffle_subtensor", "run", "--id", graph, "--known", KNOWN).returncode == 0
    )
    assert planted("", "run", "--id", graph, "--known", KNOWN).returncode == 1


def test_a_run_that_lacks_the_samples_of_a_cause_does_not_call_it_gone(update):
    older = row("b", tier="full", sample_names=["another"])
    assert "Gone" not in update([older])[1] and "Gone" in update([passing("b")])[1]


def test_a_finding_in_which_two_faults_meet_is_known_once_it_is_recorded(update):
    entry = '[[known]]\nid = "two"\ncause = "Why."\n[[known.symptom]]\nbackends = ["jax"]\n'
    (KNOWN / "two.toml").write_text(entry + 'status = "wrong_value"\nimitation = "first"\n')
    answer = {"answer": "result 0, shape 2: 0=7"}
    update([row("d", "wrong_value", tier="full", finding=answer | {"imitated_by": ["first", "second"]})])
    assert ledger().annotate(row("d", "wrong_value", tier="full", finding=answer)).known
