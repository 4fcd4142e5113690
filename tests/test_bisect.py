"""The search, its verdicts and its installs. `test_cache.py` runs the git recipe."""

import os
import re
import shutil
import tempfile
import zipfile
from importlib.util import find_spec
from pathlib import Path

import pytest
from helpers import row, write
from packaging.version import Version

from conformance._data.errors import UsageError
from conformance._data.finding import Finding
from conformance._fronts.cli.bisect import _check_ends
from conformance._history.bisect.sandbox import Sandbox, Unusable
from conformance._history.bisect.search import first_changed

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


def wheel(index, name, version, *requires):
    folder, stem = Path(index, name), f"{name}-{version}"
    folder.mkdir(parents=True, exist_ok=True)
    about = [f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}"]
    with zipfile.ZipFile(folder / f"{stem}-py3-none-any.whl", "w") as archive:
        archive.writestr(f"{stem}.dist-info/METADATA", "\nRequires-Dist: ".join([*about, *requires]) + "\n")
        archive.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
        archive.writestr(f"{stem}.dist-info/RECORD", "")
    (folder / "index.html").write_text(
        "".join(f'<a href="{path.name}">{path.name}</a>' for path in folder.glob("*.whl"))
    )


@pytest.fixture
def index(monkeypatch):
    """A package index in a folder, and no setting that leads anywhere else."""
    for release in ("1.0", "1.1", "1.2", "1.3", "1.4"):
        wheel("index", "pytensor", release)
    wheel("index", "pymc", "4.0")
    wheel("index", "pymc", "5.0", "pytensor==1.1")
    wheel("index", "pymc", "6.0", "pytensor==1.3")
    wheel("index", "bambi", "1.0", "pymc")
    wheel("index", "arviz", "1.0")
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("UV_CACHE_DIR", str(Path("uv").absolute()))
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setattr("conformance._history.bisect.sandbox._requirements", lambda _: [])
    return Path("index").absolute().as_uri()


def sandbox_with(*extra):
    return Sandbox(Path(tempfile.mkdtemp(dir=Path.cwd())), [], extra)


@pytest.mark.parametrize(
    ("extra", "refusal"),
    [
        ("pymc", "no release of pymc accepts it"),
        ("pymc>=5", "no release of pymc accepts it"),
        ("bambi", "no release of bambi with pymc accepts it"),
        ("arviz", None),
    ],
)
def test_a_release_that_no_pymc_accepts_is_refused(index, monkeypatch, extra, refusal):
    monkeypatch.setenv("UV_DEFAULT_INDEX", index)
    sandbox = sandbox_with(extra)
    assert [sandbox.refusal(release) for release in ("1.1", "1.2", "9.9")] == [None, refusal, None]


def test_bisect_steps_over_refused_ends_and_middles(index, monkeypatch, cli):
    def rows(options, python, variables):
        installed = {path.stem for path in python.parent.parent.rglob("*.dist-info")}
        assert installed in ({"pytensor-1.1", "pymc-5.0"}, {"pytensor-1.3", "pymc-6.0"})
        return {"a": row("a", "error" if "pytensor-1.3" in installed else "pass")}

    monkeypatch.setenv("PIP_INDEX_URL", index)
    monkeypatch.setattr("conformance._fronts.cli.bisect._rows", rows)
    words = ["bisect", "a", "-b", "jax", "--with", "pymc", "--good", "1.0", "--bad"]
    status, out, _ = cli(*words, "1.4")
    assert (status, out.splitlines()[-1]) == (0, "1.3")
    assert re.findall("(.*): stepped over, no release of pymc accepts it", out) == ["1.0", "1.4", "1.2"]
    assert "may lie in 1.2" in out
    status, _, error = cli(*words, "1.2")
    assert status == 2 and "accepts only 1.1 of the releases from 1.0 to 1.2" in error


@pytest.mark.skipif(not (find_spec("pip") or shutil.which("pip")), reason="there is no pip to have settings")
def test_the_indexes_are_those_of_pips_configuration(index, monkeypatch):
    wheel("extra", "pytensor", "1.5")
    wheel("links", "pytensor", "1.6")
    settings = write(
        "pip.conf",
        f"""
        [global]
        quiet = 1
        index-url = {Path("nowhere").absolute().as_uri()}
        extra-index-url =
            {Path("extra").absolute().as_uri()}
        [install]
        index-url = {index}
        find-links = links/pytensor absent
        """,
    )
    monkeypatch.setenv("PIP_CONFIG_FILE", str(settings))
    ends = Version("1.3"), Version("2")
    assert sandbox_with().releases(*ends) == ["1.3", "1.4", "1.5", "1.6", "2"]
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    assert sandbox_with().releases(*ends) == ["1.3", "1.6", "2"]
    monkeypatch.setenv("UV_DEFAULT_INDEX", index)
    assert sandbox_with().releases(*ends) == ["1.3", "1.4", "2"]
