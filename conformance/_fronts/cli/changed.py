"""`run --changed`: what the edits to a PyTensor checkout broke or fixed."""

import math
import tempfile
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from importlib.util import find_spec
from pathlib import Path

from msgspec.structs import replace

from conformance._data.errors import UsageError, require_unix
from conformance._execution.cache.fingerprint import pytensor_folder
from conformance._execution.cache.store import Store, default_location
from conformance._fronts.cli.pairing import Pair
from conformance._fronts.cli.sides import Side, both
from conformance._history.changed.checkout import Checkout, write_copy
from conformance._history.changed.edited_rewrites import EditedRewrites
from conformance._history.changed.edited_tests import edited_tests
from conformance._history.changed.edits import Difference
from conformance._history.changed.outcome import Outcome, reach_in_words
from conformance._history.changed.source import JIT_BACKENDS, Source, backend_of
from conformance._history.changed.variations import Request
from conformance._reports import terminal

# Below the run's own folder.
_REF_FOLDER = "ref"
_MOST_RESHAPED = 100
# Of `--minutes`, in which REF runs the graphs that pass with the edit.
_SHARE_FOR_FIXES = 0.1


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
    seconds = 60 * (options.minutes or math.inf)
    deadline, end = time.monotonic() + (1 - _SHARE_FOR_FIXES) * seconds, time.monotonic() + seconds
    ref = f"{options.changed} ({checkout.commit[:10]})"
    difference = Difference.between(Source(checkout.old), Source(checkout.new))
    with _sides(checkout, ref, options) as (old, new):
        (cores, old_ops, old_rewrites), (_, new_ops, new_rewrites) = both((old, new), "load", difference)
        rewrites = EditedRewrites.between(old_rewrites, new_rewrites)
        pair = Pair(old, new, cores, added={*new_ops, *new_rewrites} - {*old_ops, *old_rewrites})
        edited = tuple(name for name in JIT_BACKENDS if name in map(backend_of, difference.paths))
        tests, lines = edited_tests(checkout, difference.python_files), difference.lines_in_functions
        request = Request(rewrites.names, edited, tests, checkout.root, deadline - time.monotonic(), lines)
        made, arrivals, is_first = new.ask("make", request), pair.arrivals, True
        pair.examine(made.graphs, deadline)
        rounds, _ = both((old, new), "order", old_ops | new_ops, bool(rewrites.names or made.graphs))

        def outcome_so_far() -> Outcome:
            before, after = both((old, new), "save")
            before = replace(before, results=[r for r in before.results if r.case not in pair.set_aside])
            suspected, alone = {graph.id for graph in made.graphs if graph.suspected}, arrivals.passed_alone
            return Outcome.of(
                plan, before, after, ref, difference.unbuilt, pair.examined, suspected, len(alone)
            )

        # There is a first round however little time is left.
        current = rounds.next()
        while current:
            started = time.monotonic()
            new.begin("trace_ahead", current)
            choice, _ = old.ask("choose", current), new.answer()
            plan = new.ask("confirm", choice, current)
            reached = [name for name, on in plan.rows.items() if set(on) & set(current.backends)]
            pair.run(plan.rows, deadline)
            plan.keep_only(arrivals.settled)
            rounds.ended(current, time.monotonic() - started, choice.left, choice.slow, reached)
            may_go_further, is_first = is_first and not arrivals.regressed, False
            if may_go_further and (further := request.further(made, deadline - time.monotonic())):
                arrivals.show_count(f"Only {made.telling:,} variations met the edit, so the search goes on.")
                made += (more := new.ask("make", further))
                pair.examine(more.graphs, deadline)
            # A rewrite that is wrong in itself has to be mended before the catalog can tell more.
            failed = {name for name, _ in arrivals.regressed}
            is_settled = not options.full and any(one.suspected and one.id in failed for one in made.graphs)
            needed = set() if arrivals.regressed else plan.needed(edited)
            current = None if is_settled else rounds.next(deadline - time.monotonic(), needed)
            if current:
                outcome_so_far().unfinished().write(options.out)
                arrivals.show_count_if_due(reach_in_words(plan))
        pair.look_for_fixes(end)
        outcome = outcome_so_far()
        ran = {backend for _, backend in arrivals.settled}
        made.lost += (
            f"time ran out before a graph ran on {b}" for b in sorted(needed - ran) if not plan.examined[b]
        )
        reshaped = [name for name in plan.rows if name in plan.reshaped][:_MOST_RESHAPED]
        shapes = both((old, new), "shapes", reshaped) if reshaped else ({}, {})
        made.lost += (f"{name} fails on a graph that REF cannot run" for name in sorted(pair.uncompared))
        if left := len({one.id for one in made.graphs if not one.suspected} - pair.examined - pair.set_aside):
            made.notes.append(f"Graphs that were made for the edit, and did not run: {left}.")
        if pair.set_aside:
            made.notes.append(
                f"Graphs that were made for the edit, and that REF cannot run: {len(pair.set_aside)}."
            )
        outcome.tell_of_rewrites(rewrites, made, shapes[0], shapes[1], pair.examined)
        return outcome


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
