"""`run --changed`: what the edits to a PyTensor checkout broke or fixed."""

import math
import tempfile
import time
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from importlib.util import find_spec
from pathlib import Path

from conformance._data.errors import UsageError, require_unix
from conformance._data.graph import Graph
from conformance._data.row import Row
from conformance._execution.cache.fingerprint import pytensor_folder
from conformance._execution.cache.store import Store, default_location
from conformance._fronts.cli.sides import Side, both, rows_of
from conformance._history.changed.arrivals import Arrivals
from conformance._history.changed.checkout import Checkout, write_copy
from conformance._history.changed.edited_rewrites import EditedRewrites
from conformance._history.changed.edited_tests import edited_tests
from conformance._history.changed.edits import Difference
from conformance._history.changed.outcome import Outcome, reach_in_words
from conformance._history.changed.source import JIT_BACKENDS, Source, backend_of
from conformance._history.changed.variations import Request
from conformance._reports import terminal
from conformance._reports.comparison import regression

# Below the run's own folder.
_REF_FOLDER = "ref"
_MOST_FOR_ONE_REWRITE, _LEAST_TRIED, _MOST_RESHAPED = 3, 4, 100


def run(options: Namespace) -> int:
    require_unix()
    if options.tx:
        raise UsageError("--changed runs copies of the checkout on this machine: give -n in place of --tx")
    if options.resume:
        raise UsageError("--changed has no --resume: run it again, since traces and compiled code are kept")
    if find_spec("pytensor") is None:
        raise UsageError("PyTensor is not installed")
    checkout = Checkout.at(pytensor_folder(), options.changed)
    # Even a kill must not leave an earlier verdict looking like this one's.
    Outcome.without_verdict("The run did not finish.").write(options.out)
    try:
        outcome = _compare(checkout, options)
    except UsageError as error:
        Outcome.without_verdict(str(error)).write(options.out)
        raise
    outcome.write(options.out)
    outcome.show()
    terminal.say(f"Report: {options.out / 'compare.html'}")
    return outcome.exit_status


def _compare(checkout: Checkout, options: Namespace) -> Outcome:
    deadline = time.monotonic() + 60 * (options.minutes or math.inf)
    ref = f"{options.changed} ({checkout.commit[:10]})"
    difference = Difference.between(Source(checkout.old), Source(checkout.new))
    with _sides(checkout, ref, options) as (old, new):
        (cores, old_ops, old_rewrites), (_, new_ops, new_rewrites) = both((old, new), "load", difference)
        rewrites, arrivals = EditedRewrites.between(old_rewrites, new_rewrites), Arrivals()
        edited = tuple(name for name in JIT_BACKENDS if name in map(backend_of, difference.paths))
        tests = edited_tests(checkout, difference.python_files)
        lines = difference.lines_in_functions
        request = Request(rewrites.names, edited, tests, checkout.root, deadline - time.monotonic(), lines)
        made = new.ask("make", request)
        examined, is_first = _examine(old, new, made.graphs, arrivals, deadline), True
        rounds, _ = both((old, new), "order", old_ops | new_ops, bool(rewrites.names or made.graphs))
        # There is a first round however little time is left.
        current = rounds.next()
        while True:
            started = time.monotonic()
            new.begin("trace_ahead", current)
            choice, _ = old.ask("choose", current), new.answer()
            plan = new.ask("confirm", choice, current)
            reached = [name for name, on in plan.rows.items() if set(on) & set(current.backends)]
            _run_both(old, new, plan.rows, cores, deadline, arrivals)
            if not arrivals.regressions and (suspects := arrivals.suspects()):
                # Time has run out, but a failure that has been seen must not end in a pass.
                old.begin("run", suspects, cores, math.inf, False)
                for _, row in rows_of(plan.rows, old):
                    arrivals.add(row, with_edit=False)
            plan.keep_only(arrivals.old.keys() & arrivals.new.keys())
            rounds.ended(current, time.monotonic() - started, choice.left, choice.slow, reached)
            further = request.further(made, deadline - time.monotonic())
            if is_first and further and not arrivals.regressions:
                arrivals.show_count(f"Only {made.telling:,} variations met the edit, so the search goes on.")
                more = new.ask("make", further)
                made, examined = made + more, examined | _examine(old, new, more.graphs, arrivals, deadline)
            suspected, is_first = {graph.id for graph in made.graphs if graph.suspected}, False
            before, after = both((old, new), "save")
            outcome = Outcome.of(plan, before, after, ref, difference.unbuilt, examined, suspected)
            # A rewrite that is wrong in itself has to be mended before the catalog can tell more.
            is_settled = not options.full and any(change.case in suspected for change in outcome.regressed)
            if is_settled or not (current := rounds.next(deadline - time.monotonic())):
                break
            outcome.unfinished().write(options.out)
            arrivals.show_count_if_due(reach_in_words(plan))
        reshaped = [name for name in plan.rows if name in plan.reshaped][:_MOST_RESHAPED]
        shapes = both((old, new), "shapes", reshaped) if reshaped else ({}, {})
        outcome.tell_of_rewrites(rewrites, made, *shapes)
        return outcome


def _examine(old: Side, new: Side, graphs: Sequence[Graph], arrivals: Arrivals, deadline: float) -> set[str]:
    """Returns the ids of those that count. The first regression is confirmed by compiling, and reduced."""
    counts, examined = Counter[str | None](), set[str]()
    # Those that are not yet known to fail leave half of the time to the catalog.
    halfway, tried = (time.monotonic() + deadline) / 2, 0
    for graph in (graph for graph in graphs if counts[graph.suspected] < _MOST_FOR_ONE_REWRITE):
        if not graph.suspected and (tried := tried + 1) > _LEAST_TRIED and time.monotonic() > halfway:
            continue
        before, after = both((old, new), "examine", graph, False)
        if not counts.total() and _regresses(before, after):
            terminal.status(f"{graph.id} fails with the edit")
            after = new.ask("examine", graph, True)
            if not any(row.diverges for row in after):
                continue
        examined.add(graph.id)
        counts[graph.suspected] += _regresses(before, after)
        for rows, with_edit in ((before, False), (after, True)):
            for row in rows:
                arrivals.add(row, with_edit)
    both((old, new), "end_examining")
    return examined


def _regresses(before: Sequence[Row], after: Sequence[Row]) -> bool:
    earlier = {row.backend: row for row in before}
    return any(regression(earlier[row.backend], row, waiving=True) for row in after)


@contextmanager
def _sides(checkout: Checkout, ref: str, options: Namespace) -> Iterator[tuple[Side, Side]]:
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="conformance-changed-")))
        cache = scratch / "cache" if options.no_cache else default_location()
        # Copies, so that not even bytecode is written to the checkout, and it may be edited meanwhile.
        write_copy(checkout.old, scratch / "old" / "pytensor", Store(cache))
        write_copy(checkout.new, scratch / "new" / "pytensor", Store(cache))
        ours = vars(options) | {"no_cache": False}
        theirs = ours | {
            "out": options.out / _REF_FOLDER,
            "junitxml": None,
            "reduce": False,
        }
        yield (
            stack.enter_context(closing(Side(f"on {ref}", scratch / "old", cache, Namespace(**theirs)))),
            stack.enter_context(closing(Side("with the edit", scratch / "new", cache, Namespace(**ours)))),
        )
        Store(cache).prune()


def _run_both(
    old: Side, new: Side, rows: Mapping[str, list[str]], cores: int, deadline: float, arrivals: Arrivals
) -> None:
    total = len({(name, backend) for name, on in rows.items() for backend in on} | arrivals.new.keys())
    if total == arrivals.compared:
        return
    with terminal.progress("rows compared", total, arrivals.compared) as bar:

        def take_rows(*sides: Side) -> None:
            for side, row in rows_of(rows, *sides):
                arrivals.add(row, with_edit=side is new)
                bar(arrivals.compared)

        if cores > 1:
            old.begin("run", rows, cores // 2, deadline, True)
            new.begin("run", rows, cores - cores // 2, deadline, False)
            take_rows(old, new)
        else:
            for side, until in ((new, (time.monotonic() + deadline) / 2), (old, deadline)):
                side.begin("run", rows, 1, until, False)
                take_rows(side)
