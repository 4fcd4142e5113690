import random
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path

import pytest
from helpers import HARNESS, command, harness, rows_in, script, statuses, write

from conformance._execution.processes.spool import Spool
from conformance._runner.backlog import following
from conformance._sources.catalog import order


@pytest.mark.parametrize("workers", [1, 2, 8])
def test_every_graph_is_given_out_once_and_mostly_after_its_neighbour(workers):
    order, rng = range(2000), random.Random(0)
    waiting, given = set(order), [[None] for _ in range(workers)]
    while waiting:
        (own,) = rng.choices(given, weights=range(1, workers + 1))
        own.append(following(len(order), waiting, own[-1]))
        waiting.remove(order[own[-1]])
    jumps = sum(after != before + 1 for own in given for before, after in pairwise(own[1:]))
    assert jumps <= 11 * (workers - 1)


def test_any_process_appends_to_a_spool():
    spool = Spool(Path("spool"))
    spool.append("first")
    append = "from conformance._execution.processes.spool import *; Spool(Path('spool')).append(2)"
    command([sys.executable, "-c", append])
    assert list(spool) == ["first", 2]


def test_an_xdist_worker_of_the_catalog_imports_no_pytensor():
    write(
        "site/sitecustomize.py",
        """
        import atexit, sys
        if sys.orig_argv[1:3] == ["-u", "-c"]:
            atexit.register(lambda: open("imported", "w").write(str("pytensor" in sys.modules)))
        """,
    )
    done = harness(
        "run", "--id=unary.exp[plain]", "-b", "py", "--tx=popen", PYTHONPATH=str(Path("site").absolute())
    )
    assert done.returncode == 0 and Path("imported").read_text() == "False", done.stderr


@pytest.mark.parametrize("words", [["check", "model.py"], ["fuzz", "--seed", 3, "--graphs", 2]])
@pytest.mark.slow
def test_check_and_fuzz_run_on_xdist_workers(words):
    script("for f in (abs, pt.exp): pytensor.function([x], f(x), mode='FAST_COMPILE')([1.0])")
    done = harness(*words, "-b", "py", "--tx=2*popen")
    assert (
        done.returncode == 0 and [row["samples"] > 0 for row in rows_in(backend="py").values()] == [True] * 2
    ), done.stderr


@pytest.mark.slow
def test_an_interrupted_check_that_is_resumed_runs_the_program_again(monkeypatch):
    path = script(
        """
        open("runs", "a").write("x")
        for f in (abs, pt.erfc): pytensor.function([x], f(x), mode="FAST_COMPILE")([1.0])
        """
    )
    monkeypatch.setenv("PLANTED_HANGING", str(hanging := Path("hanging").absolute()))
    words = ["check", str(path), "-b", "faulty", "--timeout=4"]
    with subprocess.Popen([*HARNESS, *words], stdout=subprocess.PIPE) as check:
        while not hanging.exists():
            assert check.poll() is None
            time.sleep(0.05)
        check.terminate()
        check.communicate()
    assert check.returncode == 2 and statuses(backend="faulty") == {"model.py:5": "pass"}
    assert harness(*words, "--resume").returncode == 1
    assert statuses(backend="faulty") == {"model.py:5": "pass", "model.py:5#2": "timeout"}
    assert Path("runs").read_text() == "xx"


def test_minutes_takes_the_head_of_the_order_and_says_what_share_that_was(cli):
    status, out, _ = cli("run", "--minutes", "0.001", "-k", "cumulative", "-b", "cvm", "-n", "1")
    first = next(name for name in order.places() if "cumulative" in name)
    assert status == 0 and list(rows_in(backend="cvm")) == [first]
    assert "1 of the" in out and "says nothing of the others" in out
