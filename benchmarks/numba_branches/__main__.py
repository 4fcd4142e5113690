"""Writes cases for the branches of Numba's dispatch that no other case takes. It compiles only those."""

import argparse
import contextlib
import math
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytensor
from numpy.random import RandomState

from benchmarks.numba_branches.branches import (
    WRITTEN,
    Branch,
    branches_of,
    functions_of_dispatch,
    prepare,
    statements_in,
)
from benchmarks.numba_branches.search import Find, Search
from benchmarks.numba_branches.writing import case_of, file_of
from conformance._data.locations import CATALOG
from conformance._execution.graphs.pickled import copied
from conformance._execution.quiet import quietly
from conformance._reports import storage
from conformance._sources.catalog.loading import CaseGraph, graphs_in
from conformance._sources.catalog.selection import Selection, select
from conformance._sources.varying.specimen import Specimen
from conformance._sources.varying.tested_graphs import Listener
from conformance._sources.varying.their_tests import Tests, run_tests

FILE = CATALOG / "numba" / "numba_branches.py"
_SECONDS_FOR_TESTS, _SECONDS_OF_A_ROUND = 120, 30


def taken_by(graph: CaseGraph) -> set[Branch]:
    with quietly(), contextlib.suppress(Exception):  # `run` tells of a graph that cannot be built
        return set().union(*branches_of(graph.build(), graph.graph().samples))
    return set()


def specimen_of(graph: CaseGraph) -> Specimen:
    """A shared variable becomes an input."""
    program = graph.build()
    plain = {variable: variable.type() for variable in program.inputs}
    values = dict(zip(plain.values(), graph.graph().samples[0].fresh(), strict=False))
    return Specimen(copied(program.results, plain), values)


def cases_for(cheapest: dict[Branch, Find], known: set[Branch]) -> Iterator[tuple[str, set[Branch]]]:
    """Those that add most for their cost go first. Each counts for what it takes as it is written."""
    left, finds = set(cheapest), {*cheapest.values()}
    while finds:
        finds.remove(
            find := max(finds, key=lambda one: (len(one.branches & left) / one.cost, one.specimen.key))
        )
        with tempfile.TemporaryDirectory() as folder, quietly(), contextlib.suppress(Exception):
            if wanted := find.branches & left:
                (path := Path(folder, "one.py")).write_text(
                    file_of([source := case_of(find, wanted)[1]], pytensor.__version__), encoding="utf-8"
                )
                if (taken := taken_by(graphs_in([path])[0]) - known) & left:
                    yield source, taken
                    left -= taken


def keep_those_that_pass(cases: list[str], out: Path) -> list[str]:
    """Returns the others. The ledger names graphs, so one that diverges needs a case that stays."""
    _write(FILE, cases)
    words = ["run", str(FILE), "--backend=numba", "--no-known", f"--out={out}"]
    subprocess.run([sys.executable, "-m", "conformance", *words])
    rows = [row for row in storage.read(out).results if row.status != "pass" or row.undecided]
    names = {row.case.partition(".")[2].partition("[")[0] for row in rows}
    failing = [source for source in cases if any(f"def {name}(" in source for name in names)]
    _write(FILE, [source for source in cases if source not in failing])
    if failing:
        _write(out / "failing.py", failing)
        print(f"Trace the {len(failing)} cases of {out / 'failing.py'}, and give each new cause a case.")
    return failing


def _write(path: Path, cases: list[str]) -> None:
    by_name = sorted(cases, key=lambda source: source.partition("\n")[2])
    path.write_text(file_of(by_name, pytensor.__version__), encoding="utf-8")
    subprocess.run([sys.executable, "-m", "ruff", "format", "--quiet", path], check=True)


def tell(title: str, branches: set[Branch]) -> None:
    statements = f"{len(statements_in(branches)):,} of {len(functions_of_dispatch()):,} statements"
    written = sum(path == WRITTEN for path, *_ in branches)
    print(f"{title}: {statements}, and {written} ways through conditions of written source", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tests", type=Path, nargs="*", default=[], help="of PyTensor, as further seeds")
    parser.add_argument("--minutes", type=float, default=10, help="of variations; default: %(default)g")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path("reports", "numba-branches"))
    options = parser.parse_args()
    prepare()
    graphs = [g for g in select(Selection(full=True)) if g.runs_on("numba") and not g.why_not_run]
    taken = {graph: taken_by(graph) for graph in graphs if graph.path != FILE and not graph.case.needs}
    tell(f"{len(taken):,} graphs of the other cases", known := set().union(*taken.values()))

    search = Search(known, RandomState(options.seed))
    search.start_from((specimen_of(graph), own) for graph, own in taken.items() if own)
    if options.tests:
        listener = Listener()
        print(*run_tests(Tests(tuple(options.tests)), (), _SECONDS_FOR_TESTS, listener.listening), sep="\n")
        for _, specimen in listener.found.values():
            with contextlib.suppress(Exception):
                search.consider(specimen)
        tell(f"With {search.tried:,} graphs of the tests", known | search.cheapest.keys())
    for _ in range(math.ceil(60 * options.minutes / _SECONDS_OF_A_ROUND)):
        search.vary(_SECONDS_OF_A_ROUND)
        tell(f"With {search.tried:,} graphs in all", known | search.cheapest.keys())

    cases = dict(cases_for(search.cheapest, known))
    failing = keep_those_that_pass([*cases], options.out)
    tell(f"With the {len(cases)} cases that were found", known.union(*cases.values()))
    kept = [taken for source, taken in cases.items() if source not in failing]
    tell(f"With the {len(kept)} that pass", known.union(*kept))
    return bool(failing)


if __name__ == "__main__":
    sys.exit(main())
