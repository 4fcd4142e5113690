"""Every check is seen to fail, and a worker's death costs one row."""

import signal
import socket
import subprocess
import sys
import time
import xml.etree.ElementTree as ET
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import psutil
import pytensor.tensor as pt
import pytest
from helpers import FAULTS, HARNESS, graph_of, harness, rows_in, statuses, write
from planted import SlowInPython

from conformance._execution.executor import Executor
from conformance._judging.trial import Trial
from conformance._reports import storage as stored

PLANTED = {
    "of[f:sin]": "wrong_value",
    "of[f:cos]": "wrong_dtype",
    "of[f:tan]": "wrong_shape",
    "of[f:sinh]": "side_effect",
    "of[f:cosh]": "side_effect",
    "of[f:tanh]": "error",
    "of[f:arctan]": "unsupported",
    "of[f:arcsinh]": "wrong_dtype",
    "of[f:exp2]": "crash",
    "of[f:abs]": "pass",
    "of[f:expm1]": "crash",
    "of[f:erf]": "crash",
    "of[f:erfc]": "timeout",
    "of[f:floor]": "pass",
    "of[f:exp]": "pass",
    "wrong_on_nan[plain]": "wrong_value",
    "checked[plain]": "missing_error",
    "from_the_future[plain]": "not_run",
    "without_a_right_answer[plain]": "inconclusive",
}


def test_each_planted_fault_gets_its_status_and_its_explanation():
    done = harness("run", FAULTS, "-b", "faulty", "-n", 1, "--timeout", 5, "-v", "--junitxml", "junit.xml")
    assert done.returncode == 1, done.stderr
    assert statuses(backend="faulty") == {f"faults.{name}": status for name, status in PLANTED.items()}
    assert set(statuses(backend="cvm").values()) == {"pass", "not_run", "inconclusive"}

    rows = rows_in(backend="faulty")
    assert "SIGSEGV" in rows["faults.of[f:exp2]"]["message"]
    assert "exited with status 0" in rows["faults.of[f:erf]"]["message"]
    assert [f["status"] for f in rows["faults.of[f:arcsinh]"]["findings"]] == ["wrong_dtype", "wrong_value"]
    assert [f["sample"] for f in rows["faults.wrong_on_nan[plain]"]["findings"]] == ["nan"]
    explained = done.stdout.partition("faults.of[f:sin] on faulty")[2].partition("\n\n")[0]
    for part in (
        "Sin [id A]",
        "x (ordinary)",
        "expected",
        "got",
        "worst element",
        "--id 'faults.of[f:sin]' -b faulty",
    ):
        assert part in explained
    assert "noise" not in done.stdout
    assert len(ET.parse("junit.xml").findall(".//failure")) == 13


@pytest.mark.slow
def test_a_hang_left_by_an_earlier_graph_names_that_graph(cache):
    x = pt.dvector("x")
    with closing(Executor(cache, timeout=3)) as executor:
        locks, hangs = (
            Trial(replace(graph_of(getattr(pt, name)(x), {x: [1.0]}), id=name), executor).row("faulty")
            for name in ("arcsin", "arccos")
        )
    assert (locks.status, hangs.status, hangs.findings[0].needs) == ("pass", "timeout", ["arcsin"])


@pytest.mark.parametrize(("seconds", "status"), [(0.8, "pass"), (600, "inconclusive")])
def test_the_timeout_is_for_one_run_of_the_referee_and_not_for_all(cache, seconds, status):
    x = pt.dvector("x")
    with closing(Executor(cache, timeout=3)) as executor:
        assert Trial(graph_of(-SlowInPython(seconds)(x), {x: [1.0]}), executor).row("cvm").status == status


@pytest.mark.slow
def test_a_crash_that_does_not_recur_is_shown(cli):
    path = write(
        "cases.py",
        """
        from conformance import case, positive
        from pytensor.tensor import log2
        first = case(lambda x=positive(2): abs(x), name="first")
        once = case(lambda x=positive(2): log2(x), name="once")
        """,
    )
    _, out, _ = cli("run", path, "-b", "faulty", "-n", 1)
    assert "cases.once[plain] on faulty had a crash or a hang that did not recur" in out and "SIGABRT" in out


def forbidden(function, executor):
    x = pt.dvector("x")
    graph = graph_of(function(x), {x: [1.0]})
    samples = (replace(graph.samples[0], must_raise=True),)
    return Trial(replace(graph, samples=samples), executor).row("faulty")


@pytest.mark.parametrize("threaded", [False, True])
def test_damage_by_a_sample_that_must_raise_does_not_reach_the_next_graph(cache, threaded):
    with closing(Executor(cache, timeout=60)) as executor:
        if threaded:
            list(executor.ask("faulty", "planted:start_thread"))
        ((before, _),) = executor.ask("faulty", "planted:state")
        assert forbidden(pt.arcsin, executor).status == "missing_error"
        ((after, damaged),) = executor.ask("faulty", "planted:state")
    assert not damaged
    assert (before == after) == (sys.platform == "linux" and not threaded)


def test_a_worker_is_replaced_for_growing_and_not_for_being_large(cache):
    def process_after(megabytes):
        list(executor.ask("faulty", "planted:hoard", megabytes))
        ((process, _),) = executor.ask("faulty", "planted:state")
        return process

    large_parent = b"x" * 1500 * 2**20
    with closing(Executor(cache, timeout=60)) as executor:
        first = process_after(600)
        del large_parent
        assert process_after(0) == first
        assert process_after(400) != first


@pytest.mark.parametrize(("function", "death"), [(pt.exp2, "SIGSEGV"), (pt.erf, "exited with status 0")])
def test_a_death_on_a_sample_that_must_raise_is_a_crash(executor, function, death):
    row = forbidden(function, executor)
    assert row.status == "crash" and death in row.message


@pytest.fixture(params=["local", "remote"])
def workers(request):
    if request.param == "local":
        yield ["-n", 2]
        return
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    Path("elsewhere").mkdir()
    serving = [sys.executable, "-u", "-m", "execnet.script.socketserver", address]
    with subprocess.Popen(serving, cwd="elsewhere", stdout=subprocess.PIPE) as server:
        server.stdout.readline()
        yield ["--tx", f"socket={address}"]
        server.kill()


@pytest.mark.slow
def test_rows_come_home_from_xdist_workers_whose_graphs_crash(workers):
    done = harness("run", FAULTS, "-b", "faulty", "-k", "exp2 or abs or floor", *workers)
    assert done.returncode == 1, done.stderr
    assert statuses(backend="faulty") == {
        "faults.of[f:exp2]": "crash",
        "faults.of[f:abs]": "pass",
        "faults.of[f:floor]": "pass",
    }
    assert not list(Path().glob("elsewhere/**/*.json*"))


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.slow
def test_an_interrupt_leaves_no_process_and_the_run_resumes(workers, monkeypatch):
    monkeypatch.setenv("PLANTED_HANGING", str(hanging := Path("hanging").absolute()))
    words = ["run", str(FAULTS), "-b", "faulty", "-k", "abs or erfc", f"-n{workers}", "--timeout=8"]
    # As in a terminal: tests started as a background job would pass on an ignored SIGINT.
    interruptible = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    run = psutil.Popen([*HARNESS, *words], stdout=subprocess.PIPE, text=True, preexec_fn=interruptible)
    while not hanging.exists() or not Path("reports/latest/journal.jsonl").read_text().count("\n") > 1:
        assert run.poll() is None
        time.sleep(0.05)
    children = run.children(recursive=True)
    run.send_signal(signal.SIGINT)
    output = run.communicate()[0]
    assert "Incomplete" in output and "--resume" in output
    assert run.returncode == 2
    _, alive = psutil.wait_procs(children, timeout=2)
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []
    kept = stored.read(Path("reports/latest"))
    assert kept.results and not kept.run.complete

    if workers == 1:
        assert harness(*words, "--resume", "--junitxml=all.xml").returncode == 1
        assert len(ET.parse("all.xml").findall(".//testcase")) == 4
        finished = stored.read(Path("reports/latest"))
        assert finished.run.complete and len(finished.results) == 4
        assert all(row in finished.results for row in kept.results)


def test_a_run_that_compared_nothing_is_no_success(cli):
    status, out, _ = cli("run", FAULTS, "-k", "from_the_future", "-b", "py")
    assert status == 2
    assert "Nothing was compared" in out
