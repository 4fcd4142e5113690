"""Never stale, and never harmed by its own files."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from helpers import HARNESS, command, harness, statuses, write

from conformance._execution.cache.compiler import _headers_in
from conformance._execution.cache.fingerprint import pytensor_folder
from conformance._execution.cache.store import Store

GRAPH = "unary.reciprocal[plain]"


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
    script = f"from conformance._execution.cache.fingerprint import *; print(of_reference({compiler!r}))"
    return command([sys.executable, "-c", script]).stdout


def test_the_next_run_judges_the_edited_code(checkout):
    def run():
        harness("run", "--id", GRAPH, "-b", "numba", "--no-known")
        return statuses()[GRAPH, "cvm"], statuses()[GRAPH, "numba"]

    assert run() == ("pass", "pass")
    key = reference_key()
    edit(
        checkout / "link/numba/dispatch/scalar.py",
        "np.divide(np.float32(1.0), x)",
        "np.divide(np.float32(2.0), x)",
    )
    assert run() == ("pass", "wrong_value")
    assert reference_key() == key != ""
    edit(checkout / "scalar/basic.py", "= 1.0 / {x};", "= 2.0 / {x};")
    assert run()[0] == "wrong_value"


def test_numbas_helpers_are_compiled_once_for_each_dtype_flag_and_source():
    script = """
        import sys
        from pathlib import Path
        import numba, numpy as np
        import pytensor.link.numba.dispatch
        from numba.core import compiler
        from conformance._execution.adapters.numba_helpers import keep_helpers
        from conformance._execution.cache.store import Store

        compiled, scope, original = [], [""], compiler.CompilerBase.compile_extra
        compiler.CompilerBase.compile_extra = lambda c, f: compiled.append(f.__module__) or original(c, f)
        keep_helpers(Store(Path("store")), lambda: scope[0])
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
