"""What was written against a released commit, or stored by it, keeps working."""

import inspect
import json
import shlex
import sys
from pathlib import Path

import msgspec
import pytest
from helpers import ROOT, command, rows_in, statuses

import conformance
from conformance._fronts.cli.main import parser
from conformance._reports import storage

RELEASED = ROOT / "tests" / "released" / "567e191"
SELECTING = "cases.py -k a --op A --id a --full --shard 1/2"
RUNNING = (
    "-b a --backend b --out o -n auto --timeout 1 --known k --no-known --reduce --reduce-seconds 1 --no-cache"
)


def holds(new, old):
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def test_its_results_open_whole(cli):
    assert holds(
        json.loads(msgspec.json.encode(storage.read(RELEASED))),
        json.loads((RELEASED / "results.json").read_bytes()),
    )
    assert (
        cli("report", RELEASED)[0] == 0 and "sum_of_float32" in Path("reports/merged/index.html").read_text()
    )
    assert "jax-sum-wrong_dtype" in cli("draft", RELEASED)[1]


def test_its_ledger_excuses_what_it_did_and_its_results_compare_with_new_ones(cli):
    ids = [f"--id={case}" for case in rows_in(RELEASED, "jax")]
    assert cli("run", *ids, "-b", "jax", "--no-known", "--known", RELEASED / "ledger.toml")[0] == 0
    assert statuses() == statuses(RELEASED)
    assert cli("compare", RELEASED, "reports/latest")[0] == 0


@pytest.fixture(params=["032a4ff", "7def667"])
def later(request):
    """Its folder has the results of `check` on a model, a ledger, and a program that follows its manual."""
    return RELEASED.with_name(request.param)


def test_the_results_of_a_check_open_whole_and_still_fail(cli, later):
    results = storage.read(later)
    assert holds(json.loads(msgspec.json.encode(results)), json.loads((later / "results.json").read_bytes()))
    assert cli("report", later)[0] == 0 and not results.conclusion.is_green
    assert "jax: the log-density CANNOT BE TRUSTED" in Path("reports/merged/index.html").read_text()


def test_a_later_ledger_excuses_what_it_did(cli, later):
    words = "run", "--id=reducing.sum_of_float32[plain]", "-b", "jax", "--no-known"
    assert cli(*words, "--known", later / "ledger.toml")[0] == 0


@pytest.mark.slow
def test_a_later_program_runs_and_its_model_keeps_its_rows(cli, later):
    pytest.importorskip("pymc")
    done = command([sys.executable, later / "program.py"])
    assert done.returncode == 0, done.stderr
    assert cli("check", later / "model.py", "-b", "jax")[0] == 1
    assert statuses().items() >= statuses(later).items()


def test_its_case_format_runs(cli):
    assert cli("run", RELEASED / "cases.py", "-b", "py")[0] == 0
    assert len(statuses(backend="py")) == 10 and set(statuses().values()) == {"pass"}


@pytest.mark.parametrize(
    "words",
    [
        f"run {SELECTING} {RUNNING} --resume --junitxml j --tx popen",
        f"list {SELECTING}",
        f"check model.py {RUNNING}",
        "check -m module",
        f"fuzz --seed 1 --minutes 1 --graphs 1 --id a {RUNNING}",
        "compare old new --out o --markdown",
        "bisect a -b b --good 1 --bad 2 --with pymc --timeout 1 --step",
        "coverage one two",
        "report one two --out o",
        "draft one --support jax",
    ],
)
def test_its_flags_parse(words):
    assert parser().parse_args(shlex.split(words)).handler


@pytest.mark.parametrize("flag", ["cases", "backend", "quick", "out", "known", "no_known", "timeout"])
def test_its_pytest_options_exist(pytestconfig, flag):
    assert hasattr(pytestconfig.option, f"conformance_{flag}")


def test_its_calls_take_their_arguments():
    options = {"backends": ["py"], "timeout": 1}
    assert inspect.signature(conformance.check_graph).bind(outputs=0, inputs=0, updates=0, **options)
    assert inspect.signature(conformance.check_model).bind(model=0, points=0, **options)
    assert inspect.signature(conformance.check_model).bind(0, 0).arguments.keys() == {"model", "points"}
    methods = "requires memory_safe prepare mode declines to_numpy device has_float64 run_in_python name"
    assert all(hasattr(conformance.Backend("py"), name) for name in methods.split())
