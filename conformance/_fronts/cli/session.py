"""What `run`, `check` and `fuzz` have in common: all but the source of their graphs."""

import signal
import tempfile
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path

from conformance._data.errors import UsageError
from conformance._data.files import write_report
from conformance._data.results import Results, Run
from conformance._data.row import Row
from conformance._data.status import REWRITING_BACKENDS, compiled, uncompiled
from conformance._execution.adapters.registry import UNCOMPILED
from conformance._execution.cache import fingerprint
from conformance._execution.cache.store import digest
from conformance._fronts.examination.examining import SECONDS_PER_REDUCTION, Examination
from conformance._fronts.examination.recorder import Recorder
from conformance._pymc.display import foreword_of
from conformance._reports import junit, terminal
from conformance._runner.backlog import Backlog
from conformance._runner.draining import drain
from conformance._runner.settings import Settings
from conformance._runner.working import KeptExaminers


def backends_in(options: Namespace) -> list[str]:
    if not getattr(options, "uncompiled", False):
        return options.backend
    if without := set(map(compiled, options.backend)) - {*REWRITING_BACKENDS}:
        raise UsageError(
            f"--uncompiled takes {', '.join(REWRITING_BACKENDS)}: {min(without)} has no rewrites of its own"
        )
    return [*map(uncompiled, options.backend or UNCOMPILED)]


@contextmanager
def session(
    options: Namespace,
    reduce_seconds: float = SECONDS_PER_REDUCTION,
    group: bool = False,
    of_program: bool = False,
    in_this_process: bool = False,
    match_by_parts: bool = True,
) -> Iterator["Session"]:
    """With `in_this_process`, the workers are threads, which start at once and stay for the next backlog."""
    with ExitStack() as stack:
        cache = None
        if options.no_cache:
            # The workers of this one run still share what they compile.
            cache = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        settings = Settings.here(
            backends_in(options), options.timeout, cache, options.device, needs_compiler=not of_program
        )
        if not options.tx:  # the GPU may be another host's
            settings.require_device()
        plan = Examination(
            settings,
            known=tuple(path.absolute() for path in options.known),
            shipped_ledger=not options.no_known,
            reduce=options.reduce,
            reduce_seconds=options.reduce_seconds or reduce_seconds,
            group=group,
            match_by_parts=match_by_parts,
            has_users_data=of_program,
            out=options.out,
        )
        from conformance._sources.catalog.op_inventory import user_facing_ops

        run = Run(command=options.command_line, all_ops=user_facing_ops())
        recorder = stack.enter_context(closing(Recorder(plan, options.out, run)))
        kept = stack.enter_context(closing(KeptExaminers(plan))) if in_this_process else None
        yield Session(options, plan, recorder, kept)
        settings.store().prune()


class Session:
    def __init__(
        self, options: Namespace, plan: Examination, recorder: Recorder, kept: KeptExaminers | None = None
    ) -> None:
        self._options, self.plan, self._kept = options, plan, kept
        self.settings, self.recorder = plan.settings, recorder

    def begin(self, identity: str = "", resume: bool = False) -> None:
        self.recorder.begin(identity, resume)
        if self._options.junitxml:
            write_report(self._options.junitxml, b"")

    def carry_out(
        self, source: str | None, work: Callable[[], None], sum_up: Callable[[], None] = lambda: None
    ) -> int:
        """Whatever ends `work`, the rows so far are saved.

        `source` is a digest of what makes the graphs. Without one, no row of an earlier run is kept.
        """
        settings, options = self.settings, self._options
        identity = source and digest(
            source,
            repr(
                (settings.backends, settings.timeout, settings.environment, settings.device, options.reduce)
            ),
            fingerprint.of_everything(settings.compiler),
            fingerprint.of_loose_modules(),
        )
        self.begin(identity or "", options.resume and source is not None)
        try:
            work()
        except KeyboardInterrupt:
            status = self._conclude(sum_up, complete=False)
            if source is not None:
                terminal.say("Add --resume to the same command to finish it.")
            return status
        except Exception:
            if self.recorder.rows:
                self._conclude(sum_up, complete=False)
            raise
        return self._conclude(sum_up, complete=True)

    def drain(
        self, backlog: Backlog, workers: int, threads: int = 1, show: Callable[[Row], None] | None = None
    ) -> None:
        """Without `show`, a bar shows how many of the planned rows are done."""
        with ExitStack() as stack:
            if show is None:
                bar = stack.enter_context(
                    terminal.progress(
                        "checks" if self.plan.has_users_data else "rows",
                        self.recorder.run.planned or 0,
                        len(self.recorder.rows),
                    )
                )

            def record(row: Row) -> None:
                self.recorder.add(row)
                show(row) if show else bar(len(self.recorder.rows))

            if self._kept:
                drain(backlog, self._kept, workers, record)
            else:
                specifications = self._options.tx or ["popen"] * workers * (workers > 1)
                drain(backlog, replace(self.plan, threads=threads), specifications or 1, record)

    def save(self, complete: bool) -> Results:
        results = self.recorder.save(complete)
        if self._options.junitxml:
            write_report(self._options.junitxml, junit.document(results))
        return results

    def _conclude(self, sum_up: Callable[[], None], complete: bool) -> int:
        # A second Ctrl-C must not cost the results.
        previous = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            sum_up()
            results = self.save(complete)
        finally:
            signal.signal(signal.SIGINT, previous)
        terminal.summary(results, self._options.verbose, foreword_of(results))
        terminal.say(f"Report: {self._options.out / 'index.html'}")
        return results.conclusion.exit_status
