"""`fuzz`: generated graphs, down the same path as every other."""

import secrets
import threading
import time
from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing
from itertools import count
from typing import TYPE_CHECKING

from conformance import _environment
from conformance._cli.common import conclude, settings_from
from conformance._execution.executor import Executor
from conformance._pipeline import Trial
from conformance._recorder import Recorder
from conformance._reports import terminal
from conformance._reports.results import Run, Search
from conformance._settings import Settings

if TYPE_CHECKING:
    from conformance._fuzz.sequence import Generated

# Time spent on one finding is time not spent looking for the next.
_SECONDS_PER_REDUCTION = 25.0


def fuzz(options: Namespace) -> int:
    with settings_from(options) as settings:
        from conformance._fuzz.sequence import GraphSequence, by_id, parse_id

        seeds = [parse_id(graph_id)[0] for graph_id in options.id] or [options.seed]
        search = Search(seed=secrets.randbelow(10**6) if seeds[0] is None else seeds[0])
        recorder = Recorder(settings, options.out, Run(command=options.command_line, search=search))
        recorder.begin()
        terminal.status(f"Fuzzing {', '.join(settings.backends)} with seed {search.seed}")
        sequence, taken, deadline = (
            GraphSequence(search.seed),
            count(),
            time.monotonic() + 60 * options.minutes,
        )

        def following(executor: Executor) -> "Generated | None":
            n = next(taken)
            if options.id:
                return by_id(options.id[n], executor) if n < len(options.id) else None
            over = time.monotonic() > deadline or (options.graphs is not None and n >= options.graphs)
            return None if over else sequence.next(executor)

        try:
            _search(following, settings, recorder, search, options)
        except KeyboardInterrupt:
            return conclude(recorder, complete=False)
        return conclude(recorder, complete=True)


def _search(
    following: Callable[[Executor], "Generated | None"],
    settings: Settings,
    recorder: Recorder,
    search: Search,
    options: Namespace,
) -> None:
    from conformance._fuzz.findings import Findings

    findings = Findings(recorder.ledger, options.out, options.reduce_seconds or _SECONDS_PER_REDUCTION)
    turn, ops, rewrites = threading.Lock(), Counter[str](), Counter[str]()
    search.ops, search.rewrites = ops, rewrites

    def work(executor: Executor) -> None:
        while generated := following(executor):
            trial = Trial(generated.graph, executor, imitations=recorder.ledger.imitations)
            rows = [trial.row(backend) for backend in settings.backends]
            findings.examine(generated.graph, rows, executor)
            with turn:
                for row in rows:
                    recorder.add(row)
                search.graphs += 1
                ops.update(generated.ops)
                rewrites.update(generated.rewrites)
                if search.graphs % 10 == 0:
                    groups = {row.group for row in recorder.rows.values() if row.is_new}
                    terminal.status(f"{search.graphs} graphs, {len(groups)} new causes")

    workers = 1 if options.id else options.workers or _environment.default_workers()
    # The executors close first, which is what ends the threads after an interruption.
    with ThreadPoolExecutor(workers) as pool, ExitStack() as stack:
        executors = [stack.enter_context(closing(settings.executor())) for _ in range(workers)]
        for future in as_completed([pool.submit(work, executor) for executor in executors]):
            future.result()
