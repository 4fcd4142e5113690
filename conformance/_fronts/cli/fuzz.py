"""`fuzz`: generated graphs, down the same path as every other."""

import secrets
import time
from argparse import Namespace
from collections import Counter
from contextlib import closing

from conformance._data.graph import Graph
from conformance._data.results import Search
from conformance._data.row import Row
from conformance._execution.executor import Executor
from conformance._fronts.cli.session import Session, session
from conformance._reports import terminal
from conformance._runner import environment
from conformance._runner.backlog import Backlog

# Less than elsewhere, to go on looking. But the ledger may not know a cause in a graph that is half shrunk.
_SECONDS_PER_REDUCTION = 90.0
_DEFAULT_MINUTES = 5.0


def fuzz(options: Namespace) -> int:
    with session(options, _SECONDS_PER_REDUCTION, group=True) as current:
        from conformance._sources.fuzz.sequence import parse_id

        spool = current.recorder.spool
        earlier = [*options.id, *(graph.id for graph in (spool if options.resume else ()))]
        seed = parse_id(earlier[0]).seed if earlier else options.seed
        seed = secrets.randbelow(10**6) if seed is None else seed
        for graph_id in options.id:
            parse_id(graph_id)

        def sum_up() -> None:
            ran = {case for case, _ in current.recorder.rows}
            graphs = [graph for graph in spool if graph.id in ran]
            ops = Counter(op for graph in graphs for op in graph.ops)
            rewrites = Counter(rewrite for graph in graphs for rewrite in graph.rewrites)
            current.recorder.describe(search=Search(seed, len(graphs), dict(ops), dict(rewrites)))

        source = repr((options.seed, options.id))
        return current.carry_out(source, lambda: _search(current, seed, options), sum_up)


def _search(current: Session, seed: int, options: Namespace) -> None:
    from conformance._sources.fuzz.sequence import GraphSequence, parse_id

    recorder, backends = current.recorder, current.settings.backends
    terminal.status(f"Fuzzing {', '.join(backends)} with seed {seed}")
    deadline, spooled = time.monotonic() + 60 * (options.minutes or _DEFAULT_MINUTES), list(recorder.spool)
    sequence, count = GraphSequence(seed, spooled), len(spooled)
    with closing(current.settings.executor()) as executor:

        def more() -> Graph | None:
            nonlocal count
            count += 1
            if options.id:
                return _named(options.id[count - 1], executor) if count <= len(options.id) else None
            over = time.monotonic() > deadline or (options.graphs is not None and count > options.graphs)
            return None if over else sequence.next(executor)

        def show(row: Row) -> None:
            if row.backend != backends[-1] or parse_id(row.case).trails:
                return
            done = {case for case, _ in recorder.rows if not parse_id(case).trails}
            if len(done) % 10 == 0:
                groups = {row.group for row in recorder.rows.values() if row.is_new}
                terminal.status(f"{len(done)} graphs, {len(groups)} new causes")

        workers = options.workers or environment.default_workers()
        backlog = Backlog(recorder.spool, backends, recorder.rows, more)
        current.drain(backlog, min(workers, len(options.id) or options.graphs or workers), show=show)


def _named(graph_id: str, executor: Executor) -> Graph:
    from conformance._reduce.trails import retraced
    from conformance._sources.fuzz.sequence import by_id, parse_id

    graph = by_id(graph_id, executor)
    for trail in parse_id(graph_id).trails:
        graph = retraced(graph, trail, executor)
    return graph
