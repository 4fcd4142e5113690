"""The search and its verdicts. `test_cache.py` runs the git recipe; real releases need the network."""

import pytest
from helpers import row

from conformance._cli.bisect import _check_ends
from conformance._model.errors import UsageError
from conformance._model.results import Finding
from conformance._triage.bisect.sandbox import Unusable
from conformance._triage.bisect.search import first_changed

RELEASES = [*"abcdefgh"]


@pytest.mark.parametrize("first", RELEASES[1:])
def test_it_finds_any_release_in_three_steps(first):
    asked = []
    assert first_changed(RELEASES, lambda release: asked.append(release) or release >= first) == [first]
    assert len(asked) <= 3


@pytest.mark.parametrize(("unusable", "found"), [("e", "c"), ("c", "cd"), ("bcdefg", "bcdefgh")])
def test_it_steps_over_releases_and_owns_up_to_the_doubt(unusable, found):
    assert first_changed(RELEASES, lambda r: None if r in unusable else r >= "c") == [*found]


@pytest.mark.parametrize(
    ("good", "bad", "complaint"),
    [
        ("pass", "pass", "nothing to bisect"),
        ("error", "error", "nothing to bisect"),
        ("error", "pass", "swap them"),
    ],
)
def test_both_ends_are_checked_first(good, bad, complaint):
    with pytest.raises(UsageError, match=complaint):
        _check_ends(["1", "2"], {"1": {"a": row("a", good)}, "2": {"a": row("a", bad)}}.get)


def test_a_bad_end_that_is_already_fixed_gives_way_to_a_near_release_only(capfd):
    def failing_on(broken):
        return lambda release: {"a": row("a", "error" if release in broken else "pass")}

    assert _check_ends(RELEASES, failing_on("ef"))[0] == "f"
    assert "h (pass) is no worse than a (pass), but f is" in capfd.readouterr().out
    with pytest.raises(UsageError, match="nothing to bisect"):
        _check_ends(RELEASES, failing_on("e"))


def test_a_fault_that_both_ends_have_does_not_count():
    old, new = row("a", "wrong_dtype"), row("a", "wrong_dtype")
    new.findings.append(Finding("ordinary", "wrong_value", ""))
    _, is_bad = _check_ends(["1", "2"], {"1": {"a": old}, "2": {"a": new}}.get)
    assert (is_bad({"a": old}), is_bad({"a": new})) == (False, True)
    with pytest.raises(Unusable):
        is_bad({"a": row("a", "unsupported")})
