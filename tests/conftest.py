import os
import shutil
import sys
from contextlib import closing
from pathlib import Path

import pytest
from helpers import PLANTED, harness

from conformance._execution.adapters.adapter import DEVICE_VARIABLE
from conformance._execution.cache.fingerprint import pytensor_folder
from conformance._execution.cache.store import LOCATION_VARIABLE
from conformance._execution.executor import Executor

sys.path.append(str(PLANTED))
# Faults that change the reference of a catalog graph.
IN_CORE = ("drawing raises", "flat sort is not built", "eigenvector gradient")


@pytest.fixture(scope="session", autouse=True)
def cache(pytestconfig):
    """Shared by all tests and kept between runs, since compiling is most of their time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(
            LOCATION_VARIABLE,
            os.environ.get(LOCATION_VARIABLE) or str(pytestconfig.cache.mkdir("conformance")),
        )
        # On a Mac, MLX would choose Metal, and the ledger's answers are the CPU's.
        patch.setenv(DEVICE_VARIABLE, "cpu")
        patch.setenv("PYTHONPATH", str(PLANTED))
        yield Path(os.environ[LOCATION_VARIABLE])


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def executor(cache):
    with closing(Executor(cache, timeout=60)) as workers:
        yield workers


@pytest.fixture
def cli(capfd):
    """Runs a command in this process. Returns its status, output and errors."""
    from conformance._fronts.cli.main import main

    return lambda *words: (main([*map(str, words)]), *capfd.readouterr())


@pytest.fixture(scope="session")
def plantable_pytensor(tmp_path_factory):
    copy = shutil.copytree(pytensor_folder(), tmp_path_factory.mktemp("checkout") / "pytensor")
    for module, plant in (("__init__.py", "in_core"), ("link/jax/dispatch/__init__.py", "in_jax")):
        with (copy / module).open("a") as file:
            file.write(f"\n__import__('in_pytensor').{plant}()\n")
    return copy.parent


@pytest.fixture
def planted(plantable_pytensor):
    """Runs a command on JAX, with a copy of PyTensor on PYTHONPATH that has the named fault."""

    def run(fault, *words, **variables):
        # The flag keeps the reference's cached values apart by fault.
        flags = {"NPY_PLANTED": fault} if fault in IN_CORE or fault.startswith("without ") else {}
        path = os.pathsep.join(map(str, (plantable_pytensor, PLANTED)))
        return harness(words[0], "-b", "jax", *words[1:], PLANT=fault, PYTHONPATH=path, **flags, **variables)

    return run
