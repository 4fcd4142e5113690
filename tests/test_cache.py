"""Never stale, and never harmed by its own files."""

import os
import shutil
import sys
from pathlib import Path

import mpmath
import pytest
from helpers import HARNESS, command, harness, rows_in, write

from conformance._execution.cache.compiler import _headers_in
from conformance._execution.cache.fingerprint import pytensor_folder
from conformance._execution.cache.kept import Kept, _of_library
from conformance._execution.cache.store import Store

GRAPH, REWRITTEN = "unary.reciprocal[plain]", "algebra.log_of_one_plus[plain]"


@pytest.fixture
def checkout(monkeypatch):
    shutil.copytree(pytensor_folder(), "checkout/pytensor")
    monkeypatch.setenv("PYTHONPATH", str(Path("checkout").absolute()))
    return Path("checkout/pytensor").absolute()


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def reference_key(compiler="g++"):
    script = f"from conformance._execution.cache.fingerprint import *; print(of_everything({compiler!r}))"
    return command([sys.executable, "-c", script]).stdout


def outcomes(*words):
    harness("run", "--id", GRAPH, "--id", REWRITTEN, "--no-known", "-n1", *words)
    return {key: "recalled" if row["recalled"] else row["status"] for key, row in rows_in().items()}


def judged_anew(*words):
    return {key: status for key, status in outcomes(*words).items() if status != "recalled"}


@pytest.mark.slow
def test_each_kind_of_edit_gets_through_to_the_rows_that_it_can_change(checkout):
    def after(path, old, new):
        edit(checkout / path, old, new)
        found = judged_anew("-b", "numba")
        edit(checkout / path, new, old)
        return found

    assert {*outcomes("-b", "numba").values()} <= {"pass", "recalled"}
    assert judged_anew("-b", "numba") == {}
    in_a_dispatch = after("link/numba/dispatch/scalar.py", "(np.float32(1.0), x)", "(np.float32(22.0), x)")
    in_a_rewrite = after("tensor/rewriting/math.py", "log1p(variadic_add(", "log1p(22 * variadic_add(")
    assert in_a_dispatch[GRAPH, "numba"] == "wrong_value"
    assert in_a_rewrite[REWRITTEN, "cvm"] == in_a_rewrite[REWRITTEN, "numba"] == "wrong_value"
    if sys.version_info >= (3, 12):
        assert (len(in_a_dispatch), len(in_a_rewrite)) == (1, 2)
    opening = "def variadic_add(*args):\n"
    in_a_helper = after("tensor/math.py", opening, f"{opening}    args = (*args, *args)\n")
    assert in_a_helper[REWRITTEN, "cvm"] == "wrong_value"
    assert after("scalar/basic.py", "= 1.0 / {x};", "= 22.0 / {x};")[GRAPH, "cvm"] == "wrong_value"


def test_an_edit_to_a_library_gets_through():
    library = shutil.copytree(Path(mpmath.__file__).parent, Path("site/mpmath").absolute())
    kept, used = Kept(Store(Path("store").absolute()), lambda path: False), {"library mpmath"}
    kept.put(b"pass", used, "row")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(library.parent)
        _of_library.cache_clear()
        assert kept.get("row").content == b"pass"
        edit(library / "libmp/libelefun.py", "def mpf_exp(", "def mpf_pxe(")
        _of_library.cache_clear()
        assert kept.get("row") is None
    _of_library.cache_clear()


def test_a_recalled_row_is_the_same_row_and_no_cache_recalls_none():
    def rows(*words):
        harness("run", "--id", "unary.exp[plain]", "-b", "py", *words)
        return [(row.pop("recalled"), row | {"seconds": 0}) for row in rows_in().values()]

    rows()
    for (was_recalled, one), (is_recalled, other) in zip(rows(), rows("--no-cache"), strict=True):
        assert (was_recalled, is_recalled, one) == (True, False, other)


def test_what_fails_a_run_or_may_corrupt_memory_is_never_recalled(cli):
    entry = """
        [[known]]
        id = "overrun"
        cause = "It writes past its buffer, which mostly does no harm."
        undefined = true
        [[known.symptom]]
        backends = ["py"]
        status = "crash"
        covers = {"unary.exp[plain]" = ["*"]}
        """
    for _ in range(2):
        cli("run", "--id", "unary.exp[plain]", "-b", "py", "--known", write("known.toml", entry))
    assert [row["recalled"] for row in rows_in().values()] == [True, False]
    for _ in range(2):
        cli("run", "--id", "algebra.floor_division_by_one[plain]", "-b", "cvm", "--no-known")
    assert [(row["status"], row["recalled"]) for row in rows_in().values()] == [("wrong_value", False)]


def test_a_part_that_fills_a_cache_counts_for_every_later_task(checkout):
    helpers = """
        import functools

        def helper():
            return 1

        def other():
            return 2

        @functools.cache
        def remembered():
            return helper()
    """
    write(checkout / "tensor/rewriting/probe.py", helpers)
    script = """
        from pathlib import Path
        from conformance._execution.cache.store import Store
        from conformance._execution.cache.uses import USES

        USES.watch(Store(Path("store")))
        from pytensor.tensor.rewriting import probe
        for call in (probe.other, probe.remembered, probe.remembered):
            USES.begin_task()
            call()
            print(*(name.rpartition(":")[2] for name in USES.so_far() if "probe" in name or "every" in name))
    """
    expected = ["other", "helper", "helper"] if sys.version_info >= (3, 12) else ["every part"] * 3
    assert command([sys.executable, write("use.py", script)]).stdout.splitlines() == expected


def test_numbas_helpers_are_compiled_once_for_each_dtype_flag_and_source():
    script = """
        import sys
        from pathlib import Path
        import numba, numpy as np
        import pytensor.link.numba.dispatch
        from numba.core import compiler
        from conformance._execution.adapters.numba_helpers import keep_helpers
        from conformance._execution.cache.kept import Kept
        from conformance._execution.cache.store import Store

        compiled, scope, original = [], [""], compiler.CompilerBase.compile_extra
        compiler.CompilerBase.compile_extra = lambda c, f: compiled.append(f.__module__) or original(c, f)
        keep_helpers(Kept(Store(Path("store")), lambda path: False), lambda: scope[0], set)
        for words in sys.argv[1:]:
            scope[0], dtype, flag = words.split()
            compiled.clear()
            total = numba.njit(lambda x: np.cumsum(x)[-1], fastmath=flag == "fast")(np.ones(3, dtype))
            print(int(total), "numba.np.arraymath" in compiled)
    """

    def run(*calls):
        return command([sys.executable, write("use.py", script), *calls]).stdout.splitlines()

    assert run("a float64 exact", "a int64 fast") == ["3 True"] * 2
    again = run("a float64 exact", "a float32 exact", "a float64 fast", "edited int64 fast")
    assert again == ["3 False", "3 True", "3 True", "3 True"]


def test_a_helper_is_told_by_its_closure_and_never_by_an_address():
    from numba import njit, types
    from numba.misc.quicksort import make_py_quicksort

    from conformance._execution.adapters.numba_helpers import Indescribable, described

    sort, again, argsort = (make_py_quicksort(is_argsort=flag).run_quicksort for flag in (False, False, True))
    assert described(sort) == described(again) != described(argsort)
    assert described(types.Omitted(1.0)) != described(types.Omitted(1))
    for value in (types.Dispatcher(njit(lambda: 1)), lambda: 1, object()):
        with pytest.raises(Indescribable):
            described(value)


def test_keys_do_not_depend_on_what_pytensor_has_compiled_so_far():
    script = """
        import pytensor
        from conformance._execution.cache.fingerprint import of_loose_modules

        before = of_loose_modules()
        import pytensor.link.c.lazylinker_c
        print(before == of_loose_modules())
        import mine
        print(before == of_loose_modules())
    """
    write("mine.py", "")
    assert command([sys.executable, write("use.py", script)]).stdout.split() == ["True", "False"]


@pytest.mark.parametrize("name", ["Faddeeva.cc", "Faddeeva.hh"])
def test_an_edit_to_the_special_functions_misses_the_cache(checkout, name):
    def keys():
        return reference_key(), _headers_in.__wrapped__(str(checkout / "scalar/c_code"))

    before = keys()
    edit(checkout / "scalar/c_code" / name, "erfcx", "erfcy")
    assert not set(before) & set(keys())


def test_git_bisect_run_finds_the_commit(checkout):
    def git(*words):
        return command(
            ["git", "-C", checkout, "-c", "user.name=test", "-c", "user.email=test@invalid", *words]
        )

    git("init")
    git("add", "scalar/basic.py")
    git("commit", "-m", "good")
    git("commit", "--allow-empty", "-m", "innocent")
    edit(checkout / "scalar/basic.py", "= 1.0 / {x};", "= 2.0 / {x};")
    git("commit", "-am", "guilty")
    git("commit", "--allow-empty", "-m", "later")
    git("bisect", "start", "HEAD", "HEAD~3")
    done = git("bisect", "run", HARNESS[0], "-P", *HARNESS[1:], "bisect", GRAPH, "-b", "cvm", "--step")
    assert "guilty" in done.stdout.partition("is the first bad commit")[2], done.stdout + done.stderr


@pytest.mark.parametrize(
    "damage", [lambda content: content[:-1], lambda content: b"", lambda c: c[:-1] + b"?"]
)
def test_a_damaged_file_is_a_miss(damage):
    store = Store(Path("store"))
    store.put("key", b"content")
    assert store.get("key") == b"content"
    (file,) = Path("store").glob("*/*/*")
    file.write_bytes(damage(file.read_bytes()))
    assert store.get("key") is None


def test_pruning_drops_the_least_recently_used_and_nothing_foreign():
    store = Store(Path("store"))
    for age, key in enumerate(("old", "used", "new")):
        store.put(key, bytes(1000))
        os.utime(next(Path("store").rglob(key)), (age, age))
    Path("store/notes.txt").write_bytes(bytes(9000))
    store.get("used")
    store.prune(2500)
    assert {path.name for path in Path("store").rglob("*") if path.is_file()} == {"used", "new", "notes.txt"}


def test_the_stand_in_compiler_serves_from_the_store_and_reports_a_failure():
    real = write("real compiler", '#!/bin/sh\necho >> calls\ngrep -v broken "$2" > "$4"\n')
    real.chmod(0o755)
    script = f"""
        import os, signal, subprocess
        from pathlib import Path
        from conformance._execution.cache import stand_in, store

        os.setsid()
        compiler = stand_in.start({str(real)!r}, store.Store(Path("store").absolute())) / "g++"
        for n, text in enumerate(("one", "one", "two", "broken")):
            Path("a b.cpp").write_text(text)
            status = subprocess.call([compiler, "-shared", "a b.cpp", "-o", f"{{n}}.so"])
            print(status, len(Path("calls").read_text()), Path(f"{{n}}.so").read_text().strip(), flush=True)
        os.killpg(0, signal.SIGKILL)
    """
    done = command([sys.executable, write("use.py", script)], TMPDIR=str(Path.cwd()))
    # The first call asks the compiler what it is.
    assert done.stdout.splitlines() == ["0 2 one", "0 2 one", "0 3 two", "1 5 "], done.stderr


def test_a_compiler_that_changes_behind_a_script_compiles_again():
    def answer():
        script = """
            import ctypes, os
            from pathlib import Path
            from conformance._execution.cache.compiler import compile_library
            from conformance._execution.cache.store import Store
            from conformance._execution.processes.commands import run_command
            words = [os.path.abspath("g++"), "-shared", "-o", "answer.so", "answer.cpp"]
            compile_library(words, Store(Path("store").absolute()), run_command)
            print(ctypes.CDLL("./answer.so").answer())
            """
        return command([sys.executable, write("ask.py", script)]).stdout.strip(), reference_key("./g++")

    write("answer.cpp", 'extern "C" int answer() { return ANSWER; }')
    write("g++", '#!/bin/sh\nexec "$(dirname "$0")/real" "$@"\n').chmod(0o755)
    answers = []
    for number in (1, 2):
        write("real", f'#!/bin/sh\nexec g++ -DANSWER={number} "$@"\n').chmod(0o755)
        answers.append(answer())
    assert [value for value, _ in answers] == ["1", "2"] and answers[0][1] != answers[1][1]
