"""`run --changed`: what an edit is taken to reach, and the command on a real checkout."""

import math
import os
import shutil
import sys
from itertools import islice
from pathlib import Path

import pytest
from helpers import ROOT, command, harness, row, statuses, write
from msgspec.structs import replace

from conformance._data.errors import UsageError
from conformance._data.results import FORMAT, Results, Run, Varied
from conformance._execution.cache.fingerprint import pytensor_folder
from conformance._execution.graphs.ops import installed
from conformance._history.changed.arrivals import Arrivals
from conformance._history.changed.checkout import Checkout
from conformance._history.changed.confirming import Plan
from conformance._history.changed.edited_rewrites import EditedRewrites
from conformance._history.changed.edits import Difference
from conformance._history.changed.nearest import nearest_graphs
from conformance._history.changed.outcome import Outcome, reach_in_words
from conformance._history.changed.reach import Touch
from conformance._history.changed.rounds import Rounds, Scope, named_backends
from conformance._history.changed.source import Source
from conformance._history.changed.spreading import reach_of
from conformance._history.changed.tracer import NO_HASTE, Tracer, TraceTimeLimits
from conformance._history.changed.tracing.trace import Trace, span
from conformance._history.changed.variations import Made
from conformance._ledger.matching import Ledger
from conformance._runner import environment
from conformance._runner.settings import Settings
from conformance._sources.catalog.selection import Selection, select

JAX_SORT, REWRITES = "link/jax/dispatch/sort.py", "tensor/rewriting/math.py"
LU = "link/numba/dispatch/linalg/decomposition"


@pytest.fixture(scope="module")
def source():
    root = pytensor_folder()
    paths = (path for path in root.rglob("*") if path.is_file() and path.suffix != ".pyc")
    return Source({path.relative_to(root).as_posix(): path.read_bytes() for path in paths})


@pytest.fixture
def spread(source):
    def of(path, old, new):
        text = source.files[path].decode()
        assert old in text
        edited = Source(source.files | {path: (text.replace(old, new, 1) if old else text + new).encode()})
        return reach_of(Difference.between(source, edited), {op.__name__ for op in installed().values()})

    return of


@pytest.fixture
def line(source):
    """The first line that holds a text, as a trace has it."""

    def of(path, text):
        number = source.files[path].decode().partition(text)[0].count("\n") + 1
        assert text in source.files[path].decode()
        return {path: span(number, number)}

    return of


@pytest.mark.parametrize(
    "old, new",
    [
        ("    def sort(arr):\n", '    # Why.\n    def sort(arr):\n        """What."""\n'),
        ("jnp.sort(arr, axis=axis, stable=stable)", "jnp.sort(\n arr, axis=axis, stable=stable,\n)"),
        ("", "\nimport itertools\n\ndef unused():\n    return itertools\n"),
    ],
)
def test_what_cannot_run_reaches_nothing(spread, old, new):
    assert spread(JAX_SORT, old, new).reach.backends == set()


def test_a_closure_reaches_whoever_defined_it_and_only_its_backend(spread, line):
    reach = spread(JAX_SORT, "jnp.sort(arr,", "jnp.sort(-arr,").reach
    assert reach.backends == {"jax"} and not reach.everything
    assert reach.touch(Trace(linking=line(JAX_SORT, "def sort(")), "jax") == Touch.RUNNING
    assert reach.touch(Trace(linking=line(JAX_SORT, "def argsort(")), "jax") == Touch.NONE


def test_a_numba_helper_is_followed_through_an_overload(spread, line):
    reach = spread(f"{LU}/lu.py", "p_inv = np.arange(len(p))", "p_inv = np.arange(len(p))[::-1]").reach
    assert reach.backends == {"numba"} and not reach.everything
    assert reach.touch(Trace(linking=line(f"{LU}/dispatch.py", "def lu(")), "numba") == Touch.RUNNING
    assert reach.touch(Trace(linking=line(f"{LU}/dispatch.py", "def cholesky(")), "numba") == Touch.NONE


def test_a_constant_reaches_its_readers(spread, line):
    path = "link/mlx/dispatch/scalar/erfcinv.py"
    reach = spread(path, "_NDTRI_MID_SHIFT = 1.6", "_NDTRI_MID_SHIFT = 1.5").reach
    assert reach.touch(Trace(calling=line(path, "const(_NDTRI_MID_SHIFT)")), "mlx") == Touch.RUNNING
    assert reach.backends == {"mlx"} and not reach.everything


def test_a_c_header_reaches_the_ops_that_include_it(spread, line):
    reach = spread("scalar/c_code/Faddeeva.hh", "", "\n#define erfcx erfc\n").reach
    assert reach.touch(Trace(linking=line("scalar/math.py", '"Faddeeva.cc"')), "cvm") == Touch.RUNNING
    assert reach.touch(Trace(linking=line("scalar/math.py", '"gamma.c"')), "cvm") == Touch.NONE


@pytest.mark.parametrize(
    "path, old, new, backend, op",
    [
        (JAX_SORT, "@jax_funcify.register(SortOp)\n", "", "jax", "SortOp"),
        (JAX_SORT, "", "\n@jax_funcify.register(ps.Tanh)\ndef tanh(op):\n    pass\n", "jax", "Tanh"),
        ("scalar/basic.py", '("exp2", 1, 1)', '("exp", 1, 1)', None, "Exp2"),
        ("tensor/sort.py", "    def perform(", "    def c_code(self): ...\n    def perform(", None, "SortOp"),
    ],
)
def test_a_registration_or_a_new_member_reaches_the_graphs_with_that_op(spread, path, old, new, backend, op):
    reach = spread(path, old, new).reach
    assert (reach.ops, reach.everything, reach.reshaping) == ({(backend, op)}, {}, None)


@pytest.mark.parametrize(
    "path, old, new, backend",
    [
        (JAX_SORT, "", "\njnp.sort = jnp.flip\n", "jax"),
        ("link/jax/dispatch/__init__.py", "import pytensor.link.jax.dispatch.sort\n", "", "jax"),
        ("link/jax/linker.py", '        "inplace",\n', "", "jax"),
        ("link/numba/dispatch/sort.py", "", "\n@overload(np.sort)\ndef sort(x):\n    pass\n", "numba"),
        ("link/c/basic.py", '"-O3"', '"-Ofast"', None),
        ("link/c/c_code/pytensor_mod_helper.h", "", "\n#define exp exp2\n", None),
        ("link/numba/dispatch/sort.py", "", "\n@unheard_of(np.sort)\ndef f(x):\n    pass\n", "numba"),
        ("link/jax/dispatch/sort.py", "", "\n@jnp.foreign.register\ndef f(x: int):\n    pass\n", "jax"),
        ("tensor/sort.py", "", "\nconfig.floatX = 'float32'\n", None),
    ],
)
def test_what_cannot_be_followed_reaches_everything(spread, path, old, new, backend):
    reach = spread(path, old, new).reach
    assert list(reach.everything) == [backend] and path in reach.everything[backend]


def test_a_new_rewrite_has_every_graph_rewritten_again(spread):
    reach = spread(
        REWRITES, "", "\n@register_specialize\n@node_rewriter([exp])\ndef new(*_):\n    pass\n"
    ).reach
    assert reach.touch(Trace(), "numba") == Touch.SHAPING and not reach.everything


def test_a_line_behind_a_guard_reaches_only_those_that_pass_it(spread, line):
    added = "        new_out = pt_abs(x.owner.inputs[0])\n"
    guard = Trace(shaping=line(REWRITES, "isinstance(prev_op, ps.Sqr) and"))
    reach = spread(REWRITES, added, f"        x = -x\n{added}").reach
    assert reach.touch(Trace(shaping=line(REWRITES, added)), "cvm") == Touch.SHAPING
    assert reach.touch(guard, "cvm") == Touch.NONE
    # This makes `ps` local, so that the guard itself raises.
    assert spread(REWRITES, added, f"        ps = 1\n{added}").reach.touch(guard, "cvm") == Touch.SHAPING


@pytest.mark.parametrize(
    "path, old, new, earlier",
    [
        ("tensor/sort.py", "", "\ndef argsort(x, *_):\n    return x\n", ("tensor/sort.py", "ArgSortOp(kind")),
        ("tensor/sort.py", "", "\nfrom numpy import argsort\n", ("tensor/sort.py", "ArgSortOp(kind")),
        (
            "tensor/variable.py",
            "    def __init__(\n        self,\n        type:",
            "    def ptp(self): ...\n    def __init__(\n        self,\n        type:",
            ("tensor/variable.py", "ptp(self, axis)"),
        ),
    ],
)
def test_a_new_definition_reaches_those_that_executed_the_one_it_hides(spread, line, path, old, new, earlier):
    assert spread(path, old, new).reach.touch(Trace(shaping=line(*earlier)), "cvm") == Touch.SHAPING


def test_a_line_that_fills_a_cache_reaches_graphs_that_do_not_execute_it(spread, line):
    old = "cache[dtype] = res = ScalarType(dtype=dtype)"
    found = spread("scalar/basic.py", old, "cache[dtype] = res = ScalarType(dtype='int8')")
    assert found.reach.touch(Trace(), "cvm") == Touch.NONE
    found.ran_once(line("scalar/basic.py", old))
    assert found.reach.touch(Trace(), "cvm") == Touch.RUNNING


@pytest.mark.parametrize("preamble", ["", "sys.__dict__.pop('monitoring', None)"], ids=["now", "python3.11"])
def test_a_line_is_recorded_again_for_each_graph(preamble):
    write("package/module.py", "def f(x):\n    if x:\n        return 1\n    return 2\n")
    script = f"""
        import sys
        from pathlib import Path
        {preamble}
        from conformance._history.changed.tracing.recording import RECORDING
        RECORDING.start(Path("package").absolute(), "")
        from package.module import f
        for x in (1, 0, 1):
            with RECORDING.into(lines := {{}}):
                f(x)
            print(bin(lines["module.py"]))
    """
    done = command([sys.executable, write("record.py", script)], PYTHONPATH=str(ROOT))
    assert done.stdout.split() == ["0b1100", "0b10100", "0b1100"], done.stderr


def git(*words):
    done = command(["git", "-C", "clone", "-c", "user.name=test", "-c", "user.email=test@invalid", *words])
    assert done.returncode == 0, done.stderr
    return done.stdout


def commit_all():
    write("clone/.gitignore", "*.so\n")
    for words in (["init"], ["add", "."], ["commit", "-m", "sound"]):
        git(*words)
    return Path("clone/pytensor").absolute()


def test_both_sides_of_a_checkout():
    for name in ("__init__.py", "staged.py", "removed.py", "built.so"):
        write(f"clone/pytensor/{name}", "old")
    write("clone/pytensor/_version.py", "git_pieces_from_vcs")
    write("clone/.gitattributes", "*.py export-ignore\n")
    package = commit_all()
    git("tag", "rel-3.4.1")
    write(package / "staged.py", "new")
    git("add", ".")
    write(package / "untracked.py", "new")
    (package / "removed.py").unlink()
    checkout = Checkout.at(package, "HEAD")
    assert b"'3.4.1+checkout'" in checkout.old.pop("_version.py") == checkout.new.pop("_version.py")
    assert checkout.old == dict.fromkeys(("__init__.py", "staged.py", "removed.py", "built.so"), b"old")
    assert checkout.new == {
        "__init__.py": b"old",
        "built.so": b"old",
        "staged.py": b"new",
        "untracked.py": b"new",
    }
    for ref in ("nothing", "--all", "HEAD^1"):
        with pytest.raises(UsageError, match="is no commit"):
            Checkout.at(package, ref)


def test_an_installed_release_is_no_checkout(cli):
    status, _, errors = cli("run", "--changed")
    assert status == 2 and "needs a git checkout" in errors and not Path("reports").exists()


@pytest.fixture
def clone(monkeypatch):
    shutil.copytree(pytensor_folder(), "clone/pytensor", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(str, (Path("clone").absolute(), ROOT))))
    return commit_all()


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")
    return text.partition(old)[0].count("\n") + 1


def test_a_broken_dispatch_fails_on_its_graphs_alone(clone):
    dead = "        if arr.ndim > 9:\n            return arr\n        return -jnp.sort(arr,"
    number = edit(clone / JAX_SORT, "        return jnp.sort(arr,", dead)
    before = {path: path.stat().st_mtime_ns for path in Path("clone").rglob("*")}
    graph = "ordering.sort[axis:0]"
    done = harness("run", "--changed", "--id", graph, "--id", "unary.exp[plain]")
    assert done.returncode == 1, done.stdout + done.stderr
    assert statuses() == {(graph, "cvm"): "pass", (graph, "jax"): "wrong_value"}
    assert statuses("reports/latest/ref") == {(graph, "cvm"): "pass", (graph, "jax"): "pass"}
    summary = Path("reports/latest/compare.md").read_text(encoding="utf-8")
    assert "1 regression, 0 fixed, in 1 rows" in summary and f"pytensor/{JAX_SORT}:{number + 1} " in summary
    assert {path: path.stat().st_mtime_ns for path in Path("clone").rglob("*")} == before


@pytest.mark.slow
def test_a_rewrite_runs_only_the_graphs_that_come_out_otherwise(clone):
    # Both graphs execute this guard, and one is now rewritten wrongly.
    guard = "if isinstance(prev_op, ps.Sqr) and"
    edit(
        clone / REWRITES,
        guard,
        f"if isinstance(prev_op, ps.Sqr):\n        return x.owner.inputs\n    {guard}",
    )
    broken, spared = "algebra.sqrt_of_sqr[plain]", "algebra.sqr_of_sqrt[plain]"
    done = harness("run", "--changed", "--full", "-b", "py", "--id", broken, "--id", spared)
    assert done.returncode == 1 and "and so not run: 1." in done.stdout, done.stderr
    of_catalog = {key: status for key, status in statuses().items() if not key[0].startswith("rewrite:")}
    assert of_catalog == {(broken, backend): "wrong_value" for backend in ("cvm-uncompiled", "cvm", "py")}


def test_an_edit_that_does_not_parse_gives_no_verdict(clone):
    write("reports/latest/compare.md", "0 regressions")
    number = edit(clone / JAX_SORT, "def sort(arr):", "def sort(arr)")
    done = harness("run", "--changed")
    assert done.returncode == 2 and f"{JAX_SORT}:{number} does not parse" in done.stderr
    assert "No verdict" in Path("reports/latest/compare.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "path, old, new, word",
    [
        (JAX_SORT, "jnp.sort(arr,", "jnp.sort(-arr,", "sort"),
        (
            "link/mlx/dispatch/subtensor.py",
            "x[indices] = y",
            "x[indices] = -y",
            "set_at_run_time_scalars[place:row]",
        ),
        ("link/jax/dispatch/elemwise.py", "axis = op.axis", "axis = None", "reducing.sum"),
        (f"{LU}/lu.py", "p_inv = np.arange(len(p))", "p_inv = np.arange(len(p))[::-1]", "lu"),
        (REWRITES, "new_out = pt_abs(x.owner.inputs[0])", "new_out = x.owner.inputs[0]", "sqrt_of_sqr"),
        ("scalar/basic.py", '= atan(({cast}){x});"', '= tanh(({cast}){x});"', "arctan"),
        (
            REWRITES,
            "",
            "\n@register_specialize\n@node_rewriter([arctanh])\ndef new(*_):\n    pass\n",
            "arctanh",
        ),
    ],
)
def test_the_first_round_holds_a_graph_about_the_edit(source, path, old, new, word):
    text, ops = source.files[path].decode(), {op.__name__ for op in installed().values()}
    edited = Source(source.files | {path: (text.replace(old, new, 1) if old else text + new).encode()})
    difference = Difference.between(source, edited)
    pinned = Ledger(environment.current()).subjects
    subjects = {graph: pinned.get(graph.id, ()) for graph in select(Selection(full=True))}
    reach = reach_of(difference, ops).reach
    rounds = Rounds(
        [name for ring in nearest_graphs(difference, reach, ops, subjects) for name in ring],
        ["cvm", "numba", "jax", "mlx"],
        reach.backends,
    )
    # A dispatch for many Ops, or for many ways to use one, needs the whole round.
    within = None if path in ("link/mlx/dispatch/subtensor.py", "link/jax/dispatch/elemwise.py") else 6
    assert any(word in name for name in rounds.next().graphs[:within])


def test_the_ops_of_each_graph_are_known_on_a_release_older_than_the_pins():
    here = environment.current()
    older = replace(here, packages=here.packages | {"pytensor": "3.0.0"})
    assert Ledger(older).subjects["ordering.sort[axis:0]"] == ["SortOp"]


def all_rounds(rounds, seconds_left=math.inf):
    while due := rounds.next(seconds_left):
        rounds.ended(due, 10)
        yield due


@pytest.mark.parametrize("count", [1, 33, 700])
@pytest.mark.parametrize("edited", [{None}, {None, "jax"}, {"numba"}, set()])
def test_each_graph_gets_each_backend_once_and_the_reference_first(count, edited):
    graphs, backends = [str(n) for n in range(count)], ["cvm", "c", "py", "numba", "jax"]
    pairs = [
        (g, b)
        for due in all_rounds(Rounds(graphs, backends, edited))
        for b in due.backends
        for g in due.graphs
    ]
    assert sorted(pairs) == sorted((g, b) for g in graphs for b in backends)
    place = {pair: n for n, pair in enumerate(pairs)}
    assert all(place[graph, "cvm"] <= n for (graph, _), n in place.items())


def test_a_run_ends_when_the_edits_graphs_are_done_and_it_reaches_no_others():
    graphs = [str(n) for n in range(2000)]
    # The last is a variant of the same case as the first.
    kin = {name: name for name in graphs} | {"1999": "0"}
    rounds, examined = Rounds(graphs, ["cvm", "mlx"], {"mlx"}, Scope({*graphs[:40]}, kin)), []
    while due := rounds.next():
        rounds.ended(due, 10, reached=["0", "50"])
        examined += due.graphs
    assert {*graphs[:100], "1999"} <= {*examined} and len(examined) < 200


def test_a_run_goes_on_while_nothing_has_met_the_edit():
    graphs = [str(n) for n in range(700)]
    rounds = Rounds(graphs, ["cvm"], {None}, Scope({*graphs[:40]}, {name: name for name in graphs}))
    assert [name for due in all_rounds(rounds) for name in due.graphs] == graphs


@pytest.mark.parametrize("reshaped, late", [(set(), [["cvm"], ["numba"]]), ({"0"}, [["numba"]])])
def test_rows_in_python_do_not_stand_for_edited_code_however_late_it_is(reshaped, late):
    backends = ["cvm", "numba", "jax", "cvm-uncompiled"]
    plan = Plan(9, {backend: set() for backend in backends}, reshaped, rows={"0": ["cvm-uncompiled"]})
    rounds, came = Rounds([str(n) for n in range(99)], backends, {None, "numba"}), []
    rounds.ended(rounds.next(), 30)
    while due := rounds.next(-1, plan.needed(["numba", "mlx"])):
        rounds.ended(due, 30, left=due.graphs)
        came.append(due.backends)
    assert came == late


def test_a_slow_compiler_does_not_hold_up_the_other_edited_backends():
    rounds = Rounds([str(n) for n in range(700)], ["cvm", "numba", "jax"], {"numba", "jax"})
    assert [due.backends for due in islice(all_rounds(rounds), 2)] == [["cvm", "jax"], ["numba"]]


def test_a_wide_edit_starts_on_the_reference_and_the_edited_backends():
    rounds = Rounds([str(n) for n in range(700)], ["cvm", "c", "py", "numba", "jax", "mlx"], {None, "jax"})
    first, second, third = islice(all_rounds(rounds), 3)
    assert first.backends == second.backends == ["cvm", "py", "jax"] and third.backends == [
        "c",
        "numba",
        "mlx",
    ]
    assert rounds.next(seconds_left=0) is None


def test_a_row_for_which_time_ran_out_is_not_counted_as_examined():
    examined = {"cvm": {"a", "b", "c"}, "numba": {"a", "b", "c"}}
    plan = Plan(3, examined, rows={"a": ["cvm", "numba"], "b": ["cvm", "numba"], "c": ["cvm", "numba"]})
    assert plan.is_whole
    plan.keep_only({("a", "cvm"), ("a", "numba"), ("b", "cvm")})
    assert not plan.is_whole and reach_in_words(plan) == (
        "The edit reaches 2 of 2 graphs, on cvm, numba. Graphs that have not been examined: 1; "
        "--full examines all. Examined on numba: only 1."
    )


@pytest.mark.slow
def test_with_no_time_left_the_nearest_graphs_still_give_their_verdict(clone):
    edit(clone / JAX_SORT, "jnp.sort(arr,", "-jnp.sort(arr,")
    done = harness("run", "--changed", "--minutes", "0.001", "-n", "4")
    told = "Graphs that have not been examined: " in done.stdout
    assert done.returncode == 1 and told, done.stdout + done.stderr


def test_graphs_that_were_not_traced_in_time_come_next_and_a_slow_one_comes_last():
    rounds = Rounds([str(n) for n in range(200)], ["cvm", "numba"], {None})
    first = rounds.next()
    assert first.time_limits.seconds <= 30 and first.time_limits.seconds_each
    rounds.ended(first, 30, left=["3", *first.graphs[10:]], slow=["3"])
    *quick, on_reference, on_numba = all_rounds(rounds)
    assert quick[0].graphs[0] == "10" and not any("3" in due.graphs for due in quick)
    assert [(due.graphs, due.backends, due.time_limits) for due in (on_reference, on_numba)] == [
        (["3"], ["cvm"], NO_HASTE),
        (["3"], ["numba"], NO_HASTE),
    ]


def test_a_graph_that_hangs_is_left_without_a_trace_and_holds_up_no_other():
    cases = write(
        "hanging.py",
        """
        import os
        import time

        from conformance import case, floats

        @case
        def hangs(x=floats(3)):
            time.sleep(600 * ("PYTENSOR_CONFORMANCE_TRACED" in os.environ))
            return -x

        @case
        def first(x=floats(3)):
            return -x

        @case
        def second(x=floats(3)):
            return x + 1
        """,
    )
    graphs = {graph.case_name: graph for graph in select(Selection([cases])) if graph.label == "plain"}
    hangs, first, second = graphs["hangs"], graphs["first"], graphs["second"]
    tracer = Tracer(Settings.here(["cvm"]), cores=1, whole=True, brief=True)

    def traced(graphs, time_limits):
        return [
            name
            for _, found in tracer.trace(graphs, "cvm", "", time_limits=time_limits)
            for name in found.by_graph
        ]

    assert traced([hangs, first], TraceTimeLimits(seconds_each=5)) == [first.id] and tracer.slow == {hangs.id}
    assert traced([hangs, first, second], TraceTimeLimits(seconds=0, seconds_each=600)) == [first.id]


@pytest.mark.parametrize(
    "fields, is_doubtful",
    [
        ({}, False),
        ({"status": "wrong_value"}, True),
        ({"status": "unsupported"}, True),
        ({"undecided": {"large": "no judge has a say"}}, True),
        ({"stabilised": []}, True),
        ({"backend": "numba-uncompiled"}, True),
    ],
)
def test_only_a_flawless_row_goes_without_its_row_on_ref(fields, is_doubtful):
    flawless = {"case": "graph", "status": "pass", "sample_names": ["large"], "stabilised": ["large:0"]}
    arrivals = Arrivals()
    arrivals.add(row(**flawless, backend="cvm"), with_edit=True, is_wanted=False)
    arrivals.add(row(**flawless | {"backend": "numba"} | fields), with_edit=True)
    assert (len(arrivals.doubtful), len(arrivals.passed_alone)) == (is_doubtful, not is_doubtful)


def test_no_pass_when_time_ran_out_for_every_graph_that_changed():
    plan = Plan(2, {"cvm": {"same", "changed"}}, reshaped={"same", "changed"}, rows={"changed": ["cvm"]})
    plan.keep_only(set())
    empty = Results(FORMAT, environment.current(), [], Run(complete=True), {}, [])
    assert Outcome.of(plan, empty, empty, "HEAD", []).exit_status == 2


@pytest.mark.parametrize(("suspected", "status"), [(["made"], 2), ([], 0)])
def test_a_variation_that_fails_on_both_sides_shows_nothing_of_the_edit(suspected, status):
    plan = Plan(1, {"cvm": {"unreached"}}, has_effect=True)
    rows = [row(case="made", backend="cvm", status="error")]
    both = Results(FORMAT, environment.current(), rows, Run(complete=True), {}, [])
    assert Outcome.of(plan, both, both, "HEAD", [], ["made"], suspected).exit_status == status


@pytest.mark.parametrize("at_the_edit, status", [(0, 2), (1, 0)])
def test_an_edit_to_a_rewrite_that_nothing_executed_gets_no_verdict(at_the_edit, status):
    plan = Plan(1, {"cvm": {"graph"}}, reshaped={"graph"}, executed_nothing=True)
    empty = Results(FORMAT, environment.current(), [], Run(complete=True), {}, [])
    outcome = Outcome.of(plan, empty, empty, "HEAD", [])
    made = Made({"edited": Varied(survived=9)}, telling=at_the_edit)
    outcome.tell_of_rewrites(EditedRewrites(["edited"], [], {"edited": {"edited"}}), made, {}, {})
    assert outcome.exit_status == status


def test_a_rewrite_for_one_backend_has_that_backend_follow_the_reference():
    edited = {None, *named_backends(["tensor/rewriting/numba.py", "tensor/rewriting/shape.py"])}
    rounds = Rounds([str(n) for n in range(700)], ["cvm", "c", "numba", "jax"], edited)
    assert [due.backends for due in islice(all_rounds(rounds), 2)] == [["cvm"], ["numba"]]
