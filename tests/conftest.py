import os
import sys
from contextlib import closing
from pathlib import Path

import pytest
from helpers import PLANTED

from conformance._cache.store import LOCATION_VARIABLE
from conformance._execution.executor import Executor

sys.path.append(str(PLANTED))


@pytest.fixture(scope="session", autouse=True)
def cache(pytestconfig):
    """Shared by all tests and kept between runs, since compiling is most of their time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(LOCATION_VARIABLE, str(pytestconfig.cache.mkdir("conformance")))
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
    from conformance._cli.main import main

    return lambda *words: (main([*map(str, words)]), *capfd.readouterr())
