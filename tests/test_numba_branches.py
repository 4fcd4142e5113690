"""The branches that a graph takes in Numba's code, and the cases that are written for them."""

import json
import sys

import pytest
from helpers import ROOT, command, write

# It changes Numba for good, so it gets a process of its own.
SCRIPT = """
import json, linecache, pathlib
import numpy as np, pytensor.tensor as pt
from benchmarks.numba_branches import branches, search, writing
from benchmarks.numba_branches.__main__ import graphs_in, taken_by
from conformance._execution.cache.fingerprint import pytensor_folder
from conformance._sources.varying.specimen import Specimen

def text_of(taken):
    folder = pytensor_folder() / "link/numba/dispatch"
    return [linecache.getline(str(folder / path), n).strip() for path, n in branches.statements_in(taken)]

def taken_with(result):
    found = search.Search((), np.random.RandomState(0))
    found.consider(Specimen([result]))
    return set(found.cheapest)

branches.prepare()
a = pt.dmatrix()
real = taken_with(pt.linalg.schur(a)[0])
found = search.Search(real, np.random.RandomState(0))
found.consider(Specimen([pt.linalg.schur(pt.lmatrix())[0]]))
(find,) = set(found.cheapest.values())
path = pathlib.Path("found.py")
path.write_text(writing.file_of([writing.case_of(find, found.cheapest)[1]], "3"))
print(json.dumps({
    "real": text_of(real),
    "written": text_of(taken_by(graphs_in([path.absolute()])[0]) - real),
    "batched": text_of(taken_with(pt.linalg.schur(pt.dtensor3())[0])),
}))
"""


@pytest.mark.slow
def test_a_branch_is_seen_inside_numbas_code_and_its_case_takes_it_again(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    done = command([sys.executable, write("branches.py", SCRIPT)])
    assert done.returncode == 0, done.stderr
    lines = json.loads(done.stdout)
    # This follows two calls of LAPACK, in the code that Numba chooses for a real matrix.
    behind_lapack = "if int_ptr_to_val(INFO) != 0:"
    assert behind_lapack in lines["real"] and behind_lapack in lines["batched"]
    assert any("astype" in line for line in lines["written"])
    assert not any("astype" in line for line in lines["real"])
