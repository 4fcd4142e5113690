"""`run --changed`: what the edits to a PyTensor checkout broke or fixed."""

import tempfile
from argparse import Namespace
from contextlib import ExitStack, closing
from importlib.util import find_spec
from pathlib import Path

from conformance._cache.fingerprint import pytensor_folder
from conformance._cache.store import Store, default_location
from conformance._changed.checkout import Checkout, write_copy
from conformance._changed.edits import Difference
from conformance._changed.outcome import Outcome, reach_in_words
from conformance._changed.source import Source
from conformance._cli.sides import Side
from conformance._model.errors import UsageError, require_unix
from conformance._reports import storage, terminal

# Below the run's own folder.
_REF_FOLDER = "ref"
# With fewer graphs, starting processes is most of the time, so the two sides share the cores.
_GRAPHS_SIDE_BY_SIDE = 100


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
    ref = f"{options.changed} ({checkout.commit[:10]})"
    difference = Difference.between(Source(checkout.old), Source(checkout.new))
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="conformance-changed-")))
        cache = scratch / "cache" if options.no_cache else default_location()
        # Copies, so that not even bytecode is written to the checkout, and it may be edited meanwhile.
        write_copy(checkout.old, scratch / "old" / "pytensor", Store(cache))
        write_copy(checkout.new, scratch / "new" / "pytensor", Store(cache))
        ours = {**vars(options), "no_cache": False}
        theirs = {**ours, "out": options.out / _REF_FOLDER, "junitxml": None, "reduce": False}
        old = stack.enter_context(closing(Side(f"on {ref}", scratch / "old", cache, Namespace(**theirs))))
        new = stack.enter_context(closing(Side("with the edit", scratch / "new", cache, Namespace(**ours))))

        for side in (old, new):
            side.begin("load", difference)
        (cores, old_ops), (_, new_ops) = old.answer(), new.answer()
        choice = old.ask("choose", old_ops | new_ops)
        for note in choice.notes:
            terminal.status(note)
        plan = new.ask("confirm", choice, old_ops | new_ops)
        terminal.status(reach_in_words(plan))

        if not plan.rows:  # an empty run, in place of any earlier results
            for side in (new, old):
                side.ask("run_beside", plan.rows, 1)
        elif cores > 1 and len(plan.rows) < _GRAPHS_SIDE_BY_SIDE:
            old.begin("run_beside", plan.rows, cores // 2)
            new.ask("run", plan.rows, cores - cores // 2)
            old.answer()
        else:
            for side in (new, old):
                terminal.status(f"The run {side.title}:")
                side.ask("run", plan.rows, options.workers)
    before, after = storage.read(options.out / _REF_FOLDER), storage.read(options.out)
    return Outcome.of(plan, before, after, ref, difference.unbuilt)
