"""`--device`. No test here needs a GPU, so none shows that a run on one is right."""

import os
import sys
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import pytensor
import pytensor.tensor as pt
import pytest
from helpers import command, graph_of, harness, rows_in, script, write

from conformance._execution.adapters.registry import backend_named
from conformance._execution.executor import Executor
from conformance._judging.trial import Trial

HIDDEN = {"CUDA_VISIBLE_DEVICES": "", "HIP_VISIBLE_DEVICES": ""}


@pytest.mark.parametrize(
    "backend",
    [
        "jax",
        pytest.param("mlx", marks=pytest.mark.skipif(sys.platform == "darwin", reason="a Mac has a GPU")),
        pytest.param("pytorch", marks=pytest.mark.skipif(not find_spec("torch"), reason="needs torch")),
    ],
)
def test_a_gpu_that_is_not_there_is_an_error_before_the_program_runs(backend):
    program = script("open('ran', 'w')")
    done = harness("check", program, "-b", backend, "--device", "gpu", JAX_PLATFORMS="cpu", **HIDDEN)
    assert done.returncode == 2 and len(done.stderr.splitlines()) == 1, done.stderr
    assert f"{backend} finds no GPU: install a build" in done.stderr
    assert not Path("ran").exists() and not Path("reports").exists()


def test_a_gpu_for_backends_that_cannot_use_one_is_an_error(cli):
    status, _, error = cli("run", "-b", "numba", "--device", "gpu")
    assert status == 2 and "cvm, numba would run on the CPU" in error


def test_the_cpu_overrules_the_environment_and_is_written_into_a_reproducer():
    program = script("y = pt.fvector('y')\npytensor.function([y], y.sum())(np.float32([1, 2]))")
    words = ["check", program, "-b", "jax", "--device", "cpu", "--no-known", "--reduce"]
    done = harness(*words, JAX_PLATFORMS="cuda")
    (row,) = rows_in(backend="jax").values()
    assert (done.returncode, row["status"], row["device"]) == (1, "wrong_dtype", "cpu"), done.stdout
    assert 'jax.devices("cpu")' in Path("reports/latest", row["reproducer"]).read_text()


def test_a_worker_does_not_take_most_of_the_card_and_its_row_tells_of_tf32(cache, monkeypatch):
    write(
        "ampere.py",
        """
        import os, types

        def pretend():
            import jax

            jax.devices = lambda: [types.SimpleNamespace(compute_capability="8.0")]
            yield os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"]
        """,
    )
    monkeypatch.syspath_prepend(Path.cwd())
    a = pt.fmatrix("a")
    with closing(Executor(cache, timeout=60)) as executor:
        assert list(executor.ask("jax", "ampere:pretend")) == ["false"]
        row = Trial(graph_of(a @ a, {a: [[1, 2], [3, 5]]}), executor).row("jax")
    assert "in TF32" in row.notes[0]


def widened_in_a_scan(a, b):
    return pytensor.scan(lambda row: (row @ b).astype("float64"), [a], return_updates=False)


@pytest.mark.parametrize(
    ("capability", "precision", "dtype", "operation", "told"),
    [
        ("9.0", None, "float32", pt.dot, True),
        ("7.5", None, "float32", pt.dot, False),
        ("gfx90a", None, "float32", pt.dot, False),
        ("9.0", "highest", "float32", pt.dot, False),
        ("9.0", None, "float64", pt.dot, False),
        ("9.0", None, "float32", pt.add, False),
        ("9.0", None, "float32", widened_in_a_scan, True),
    ],
)
def test_tf32_is_told_only_where_it_applies(monkeypatch, capability, precision, dtype, operation, told):
    jax = SimpleNamespace(
        devices=lambda: [SimpleNamespace(compute_capability=capability)],
        config=SimpleNamespace(jax_default_matmul_precision=precision),
    )
    a = pt.matrix("a", dtype=dtype)
    function = pytensor.function([a], operation(a, a), mode=pytensor.compile.mode.Mode("py", None))
    monkeypatch.setitem(sys.modules, "jax", jax)
    assert bool(backend_named("jax").remarks(function)) == told


def test_two_builds_of_mlx_are_told_as_the_reason_for_no_gpu(monkeypatch):
    for name in ("mlx_cpu", "mlx_cuda_12"):
        write(f"{name}-1.0.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
    monkeypatch.syspath_prepend(Path.cwd())
    assert "uninstall both, and install mlx-cuda-12 again" in backend_named("mlx").remedy()


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere MLX always brings its library")
@pytest.mark.parametrize("words", [["run"], ["fuzz", "-b", "mlx"]])
def test_the_front_end_of_mlx_alone_gets_one_line_and_is_not_left_out(cli, monkeypatch, words):
    monkeypatch.setattr("conformance._execution.adapters.mlx.version_of", {"mlx": "0.32.5"}.get)
    monkeypatch.setitem(sys.modules, "mlx.core", None)
    status, _, error = cli(*words)
    assert status == 2 and 'pip install "mlx[cpu]==0.32.5"' in error and len(error.splitlines()) == 1


@pytest.mark.parametrize("words", [["run"], ["check", os.devnull], ["bisect", "a", "-b", "jax"]])
def test_windows_gets_one_line(words):
    windows = "import platform, runpy, signal; platform.system = lambda: 'Windows'; del signal.SIGUSR2; "
    done = command([sys.executable, "-c", windows + "runpy.run_module('conformance')", *words])
    assert done.returncode == 2
    assert done.stderr == "error: graphs can be run on Linux and macOS only: on Windows, use WSL\n"


@pytest.mark.skipif(sys.platform != "linux", reason="it stands in for Apple's C library")
def test_a_failed_assertion_is_known_in_apples_wording():
    source = """
        #include <stdio.h>
        #include <stdlib.h>
        extern "C" void __assert_fail(const char *what, const char *file, unsigned line, const char *where) {
            fprintf(stderr, "Assertion failed: (%s), function %s, file %s, line %u.\\n",
                    what, where, file, line);
            abort();
        }
    """
    assert not command(["g++", "-shared", "-fPIC", write("apple.cpp", source), "-o", "apple.so"]).returncode
    done = harness(
        "run", "--id", "cumulative.diff[n:2]", "-b", "c", LD_PRELOAD=str(Path("apple.so").absolute())
    )
    (row,) = rows_in(backend="c").values()
    assert done.returncode == 0 and row["known"] and ", function " in row["message"], done.stdout
