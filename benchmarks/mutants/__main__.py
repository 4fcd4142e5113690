"""Plants seeded one-token faults in a copy of PyTensor, and counts those that the catalog catches."""

import argparse
import random
import sys
import tempfile
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from benchmarks.mutants import reaching
from benchmarks.mutants.catalog import Catalog
from benchmarks.mutants.copies import Copies
from benchmarks.mutants.drawing import AREAS, Mutant, draw
from benchmarks.mutants.summary import read_harmless, summarise, told
from benchmarks.mutants.their_tests import TheirTests
from benchmarks.mutants.verdicts import Fate, Record, Verdict
from conformance._data.errors import UsageError, first_line
from conformance._execution.cache import fingerprint
from conformance._execution.cache.store import Store, digest
from conformance._history.changed.tracer import Tracer
from conformance._runner.settings import Settings
from conformance._sources.catalog.selection import Selection, select

# For one compile or one sample, by the clock. A mutant's core-seconds run out long before.
_TIMEOUT = 600.0


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="nox -s mutants --", description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, required=True)
    add("--count", type=int, default=100, help="default: %(default)s")
    add("--area", nargs="+", choices=AREAS, default=AREAS, help="default: all")
    add(
        "--checkout",
        type=Path,
        metavar="PATH",
        help="of PyTensor, whose tests run too; default: the installed",
    )
    add("--out", type=Path, default=Path("reports", "mutants"), metavar="DIR", help="default: %(default)s")
    add("--seconds", type=float, default=30.0, help="core-seconds for one mutant; default: %(default)g")
    add("--tests-seconds", type=float, help="the same for PyTensor's tests; 0 leaves them out")
    add("--tests-on", type=float, default=1.0, metavar="SHARE", help="of the caught mutants; default: all")
    add(
        "--again", type=int, nargs="+", default=[], metavar="N", help="forget the catalog's verdicts on these"
    )
    add("-k", dest="keyword", metavar="EXPR", help="only these graphs of the catalog, as for `run`")
    add("-n", dest="workers", type=int, default=1, help="processes that trace; default: %(default)s")
    options = parser.parse_args()
    if options.count < 1 or options.seconds <= 0 or not 0 <= options.tests_on <= 1:
        parser.error("--count and --seconds must be above 0, and --tests-on from 0 to 1")
    options.out = options.out.absolute()
    areas = "" if options.area == AREAS else "".join(f"-{area}" for area in options.area)
    options.record = options.out / f"seed-{options.seed}{areas}.json"
    return options


def run_catalog(
    mutants: Mapping[int, Mutant], copies: Copies, record: Record, options: argparse.Namespace
) -> None:
    settings = Settings.here(reaching.TRACED, _TIMEOUT)
    from conformance._execution.graphs.ops import class_names

    graphs, ops = select(Selection(keyword=options.keyword, full=True)), class_names()
    edition = digest(fingerprint.of_harness(), fingerprint.of_files({graph.path for graph in graphs}))[:12]
    spreads = {n: reaching.spread_of(mutant, copies.source, ops) for n, mutant in mutants.items()}
    paths = {path for spread in spreads.values() for path in spread.reach.lines}
    paths |= {path for path in copies.source.files if path.startswith("link/numba/dispatch/")}
    concerned = {backend for spread in spreads.values() for backend in spread.reach.backends}
    tracer, kept = Tracer(settings, options.workers, whole=True, brief=True), Store(options.out / "traces")
    traces = {
        b: reaching.traces_of(graphs, b, tracer, kept, paths)
        for b in reaching.TRACED
        if concerned & {None, b}
    }
    with closing(Catalog(settings, copies.mutated)) as catalog:
        for n, mutant in mutants.items():
            with copies.having(mutant):
                try:
                    candidates = reaching.candidates(mutant, spreads[n], graphs, traces)
                    verdict = catalog.verdict(candidates, options.seconds)
                    verdict = catalog.at_its_earliest(verdict, candidates, options.seconds)
                except UsageError as error:
                    if copies.imports(mutant):
                        raise
                    verdict = Verdict(Fate.BREAKS_IMPORT, first_line(error))
            record.ours[n], record.catalogs[n] = verdict, edition
            record.write(options.record)
            _show(n, mutant, verdict)


def run_tests(
    mutants: Mapping[int, Mutant], copies: Copies, record: Record, options: argparse.Namespace
) -> None:
    """On all that the catalog missed, and then on a seeded share of the rest."""
    tests, fates = TheirTests(copies, options.out / "compiled"), {n: record.ours[n].fate for n in mutants}
    missed = [n for n in mutants if fates[n] not in (Fate.CAUGHT, Fate.BREAKS_IMPORT)]
    caught = [n for n in mutants if fates[n] == Fate.CAUGHT]
    random.Random(options.seed).shuffle(caught)
    for n in (*missed, *caught[: round(options.tests_on * len(caught))]):
        if n not in record.theirs:
            with copies.having(mutants[n]):
                record.theirs[n] = tests.verdict(mutants[n], options.tests_seconds or options.seconds)
            record.write(options.record)
            _show(n, mutants[n], record.theirs[n], "PyTensor's tests: ")


def _show(number: int, mutant: Mutant, verdict: Verdict, side: str = "") -> None:
    print(f"{number:3} {verdict.core_seconds:3.0f} s  {mutant}: {side}{told(verdict)}", flush=True)


def measure(options: argparse.Namespace, scratch: Path) -> None:
    harmless, copies = read_harmless(), Copies(options.checkout, scratch)
    sys.path.insert(0, str(copies.sound))
    mutants = dict(enumerate(draw(copies.source, options.seed, options.count, options.area), 1))
    record = Record.read(options.record, fingerprint.imported_pytensor().source, options.keyword)
    pending = {n: mutant for n, mutant in mutants.items() if n not in record.ours or n in options.again}
    try:
        if pending:
            run_catalog(pending, copies, record, options)
        if copies.has_tests and options.tests_seconds != 0:
            may_matter = {n: m for n, m in mutants.items() if not any(h.is_about(m) for h in harmless)}
            run_tests(may_matter, copies, record, options)
    finally:
        if record.ours:
            summarise(mutants, record, harmless)


def main() -> int:
    options = parse()
    try:
        with tempfile.TemporaryDirectory(prefix="conformance-mutants-") as scratch:
            measure(options, Path(scratch).resolve())
    except UsageError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("Interrupted. The same command goes on from here.", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
