"""The mutation benchmark, and the lines of dispatch that no graph executes."""

import ast
import re
from contextlib import closing
from pathlib import Path

import pytest
from helpers import write

from benchmarks.mutants import reaching
from benchmarks.mutants.catalog import Catalog
from benchmarks.mutants.copies import Copies
from benchmarks.mutants.drawing import AREAS, Mutant, draw
from benchmarks.mutants.operators import Token
from benchmarks.mutants.summary import Harmless, read_harmless, summarise
from benchmarks.mutants.their_tests import TheirTests, files_for
from benchmarks.mutants.verdicts import Fate, Record, Verdict
from conformance._data.errors import UsageError
from conformance._execution.cache.fingerprint import pytensor_folder
from conformance._execution.cache.store import Store
from conformance._execution.graphs.ops import class_names
from conformance._history.changed.checkout import files_in
from conformance._history.changed.dispatch_lines import lines_by_file, trace_dispatch
from conformance._history.changed.source import Source
from conformance._history.changed.tracer import Tracer
from conformance._runner.settings import Settings
from conformance._sources.catalog.selection import Selection, select

JAX_SORT = "link/jax/dispatch/sort.py"


def mutants_of(statement, path=JAX_SORT):
    return draw(Source({path: f"LIMIT = 1 + 2\ndef f(x=0):\n    {statement}\n".encode()}), 0, 100)


@pytest.mark.parametrize(
    "statement, faults",
    [
        ("return (é) - (y)", {"return (é) + (y)"}),
        ("x **= y", {"x *= y"}),
        ("return not x is not y", {"return x is not y", "return not x is y"}),
        ("return x[-1]", {"return x[1]", "return x[-2]"}),
        ("return np.tril(x, k=True)", {"return np.triu(x, k=True)", "return np.tril(x, k=False)"}),
        ("if x < y or z: pass", {"if x <= y or z: pass", "if x < y and z: pass"}),
        ("raise ValueError(x + 1)", set()),
        ("cache_version = 2", set()),
    ],
)
def test_the_faults_of_a_statement(statement, faults):
    assert {mutant.after for mutant in mutants_of(statement)} == faults


def test_source_that_a_dispatch_writes_as_text_is_mutated_too():
    statement = 'compile_numba_function_src(f"x{i + 1}[0] += {y}  # 2 - 1")'
    faults = {mutant.after for mutant in mutants_of(statement, "link/numba/dispatch/sort.py")}
    assert faults == {statement.replace("[0]", "[1]"), statement.replace("+=", "-=")}
    assert not mutants_of('print_it("x[0] += 1")')


def test_a_seed_draws_the_same_valid_mutants_from_each_area():
    files = files_in(pytensor_folder())
    source = Source({path: text for path, text in files.items() if "sort" in path or "special" in path})
    drawn = draw(source, 1, 15)
    assert [mutant.area for mutant in drawn[:5]] == list(AREAS)
    assert draw(source, 1, 8) == drawn[:8] != draw(source, 2, 8)
    assert all(ast.dump(ast.parse(mutant.text)) != ast.dump(ast.parse(mutant.sound)) for mutant in drawn)


def test_only_a_listed_survivor_leaves_the_score(capsys):
    mutants = dict(enumerate(mutants_of("return a + b - c * d / e % g"), 1))
    fates = Fate.CAUGHT, Fate.SURVIVED, Fate.OUT_OF_TIME, Fate.NOT_REACHED, Fate.BREAKS_IMPORT
    ours = {n: Verdict(fate, "") for n, fate in zip(mutants, fates, strict=True)}
    listed = Harmless(JAX_SORT, "f", mutants[2].before, mutants[2].after, "Why.")
    summarise(mutants, Record("", None, dict.fromkeys(ours, ""), ours), [listed])
    printed = capsys.readouterr().out
    assert "caught 1 of 4, and of the 3 that are not known to be harmless, 33%" in printed
    assert f"+ {mutants[3].after}" in printed and f"+ {mutants[1].after}" not in printed


def test_the_harmless_have_reasons():
    assert all(entry.reason and entry.before != entry.after for entry in read_harmless())
    with pytest.raises(UsageError, match="missing required field"):
        read_harmless(Path(write("harmless.toml", '[[mutant]]\npath = "x.py"')))


def test_a_record_is_resumed_only_on_the_same_pytensor():
    record, path = Record("one", ours={3: Verdict(Fate.CAUGHT, "how", 2.0)}), Path("seed.json")
    record.write(path)
    assert Record.read(path, "one", None) == record
    with pytest.raises(UsageError, match="another PyTensor"):
        Record.read(path, "two", None)


@pytest.mark.parametrize(
    "path, tests",
    [
        (JAX_SORT, "link/jax/test_sort.py"),
        ("link/jax/dispatch/linalg/decomposition/qr.py", "link/jax/linalg/test_decomposition.py"),
        ("link/jax/dispatch/linalg/utils.py", "link/jax/linalg"),
    ],
)
def test_the_tests_for_a_file(path, tests):
    for name in ("test_sort.py", "linalg/test_decomposition.py"):
        write(f"tests/link/jax/{name}", "")
    assert files_for(path, Path("tests")) == [Path("tests", tests)]


@pytest.fixture(scope="module")
def copies(tmp_path_factory):
    return Copies(None, tmp_path_factory.mktemp("copies").resolve())


def in_jax_sort(copies, old, new):
    text = copies.source.files[JAX_SORT]
    line = text.partition(old.encode())[0].count(b"\n") + 1
    place = next(place for place in copies.source.places(JAX_SORT) if place.node.lineno == line)
    return Mutant("jax", place, Token(start := text.index(old.encode()), start + len(old), new), text)


@pytest.mark.slow
def test_the_catalog_catches_only_a_fault_that_changes_a_result(copies):
    settings, sort = Settings.here(["jax"], 300), "ordering.sort[axis:0]"
    graphs = select(Selection(ids=[sort, "unary.exp[plain]"]))
    traces = reaching.traces_of(
        graphs, "jax", Tracer(settings, 1, True, True), Store(Path("kept")), [JAX_SORT]
    )

    def verdict(new, seconds=300):
        mutant = in_jax_sort(copies, "jnp.sort(", new)
        spread = reaching.spread_of(mutant, copies.source, class_names())
        with copies.having(mutant), closing(Catalog(settings, copies.mutated)) as catalog:
            found = catalog.verdict(reaching.candidates(mutant, spread, graphs, {"jax": traces}), seconds)
        return found.fate, found.detail

    assert verdict("-jnp.sort(") == (Fate.CAUGHT, f"Broke: {sort} on jax: wrong_value on ordinary")
    assert verdict("+jnp.sort(") == (Fate.SURVIVED, "of 1 that reach it, 1 ran and 0 came out the same graph")
    assert verdict("-jnp.sort(", seconds=0.01)[0] == Fate.OUT_OF_TIME


def test_a_test_that_fails_without_the_mutant_catches_nothing(copies):
    tests = f"""
        def test_sort_is_broken_anyway():
            assert False

        def test_sign():
            assert "-jnp" not in open("pytensor/{JAX_SORT}").read()
    """
    for folder in (copies.sound, copies.mutated):
        write(folder / "tests/link/jax/test_sort.py", tests)
    theirs = TheirTests(copies, Path("compiled").absolute())
    for new, fate, detail in (("-", Fate.CAUGHT, "::test_sign"), ("+", Fate.SURVIVED, "1 tests passed")):
        with copies.having(mutant := in_jax_sort(copies, "jnp.sort(", f"{new}jnp.sort(")):
            found = theirs.verdict(mutant, 300)
        assert found.fate == fate and found.detail.endswith(detail)


@pytest.mark.parametrize("backend, compiled", [("jax", False), ("numba", True)])
def test_the_lines_of_argsort_are_not_executed_by_a_sort(backend, compiled):
    path = f"link/{backend}/dispatch/sort.py"
    files, graphs = files_in(pytensor_folder()), select(Selection(ids=["ordering.sort[axis:0]"]))
    traces = trace_dispatch(graphs, backend, Tracer(Settings.here([backend], 300), 1, False), files)
    (found,) = lines_by_file(backend, {path: files[path]}, traces, class_names())
    last = int(re.findall(r"\d+", found.where)[-1])
    assert found.executed and bool(found.compiled) == compiled and found.unexecuted
    assert "return argsort" in files[path].decode().splitlines()[last - 1]
