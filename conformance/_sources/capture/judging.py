"""Judges what was recorded, in the program's own process: after each occasion, and when the program ends."""

import contextlib
import gc
import os
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

import pytensor

from conformance._data.errors import first_line
from conformance._data.graph import Sample
from conformance._data.row import Row
from conformance._sources.capture.calls import graph_of
from conformance._sources.capture.recording import Recording, Watched
from conformance._sources.capture.records import (
    Doing,
    Gap,
    Instructions,
    JudgedGraph,
    JudgeStarted,
    Occasion,
    Owed,
    Paid,
)

_Result = TypeVar("_Result")


class NotJudged(Exception):
    """The message says why."""


class Judging:
    def __init__(
        self,
        recording: Recording,
        instructions: Instructions,
        tell: Callable[[str | tuple[Occasion, list[Row]]], None],
    ) -> None:
        """`tell` takes what is being worked on, and the rows of an occasion when they are ready."""
        self._recording, self._instructions, self.tell = recording, instructions, tell
        self._waiting: list[Callable[[], None]] = []
        self._judged: dict[tuple[int, Occasion | None], set[str]] = defaultdict(set)
        self._rows: list[Row] = []
        self._is_needed = True
        os.register_at_fork(after_in_child=self._waiting.clear)

    def soon(self, work: Callable[[], None]) -> None:
        """Judging changes PyTensor's settings for a while, so it waits until no other thread could notice."""
        self._waiting.append(work)
        is_alone = all(
            thread.daemon or thread is threading.current_thread() for thread in threading.enumerate()
        )
        if is_alone and not threading.current_thread().daemon:
            self._work_off()

    def finish(self) -> None:
        self._work_off()
        self.judge_calls(None, at_the_end=True)

    def conclude(self, occasion: Occasion) -> None:
        self.judge_calls(occasion)
        self.tell((occasion, [row for row in self._rows if row.line == occasion.line]))
        self._rows.clear()
        self._recording.kept.pop(occasion, None)

    def judge_calls(self, occasion: Occasion | None, at_the_end: bool = False) -> None:
        """Those that are still to be judged, of the functions that this process made."""
        due = []
        for watched in map(self._recording.made.get, self._recording.calls.keys(occasion)):
            if watched and watched.record.is_the_programs_own and watched.is_judged_here(occasion):
                samples, lost = self._recording.calls.samples(watched.key, occasion)
                done = self._judged[watched.key, occasion]
                if new := [
                    sample for sample in samples if sample.name not in done and sample.name not in lost
                ]:
                    done.update(sample.name for sample in new)
                    due.append((watched, new))
        for watched, samples in due:
            if watched.further_judge and (debt := watched.debt(occasion)):
                self.pay(debt, partial(watched.further_judge, samples, occasion))
        self._is_needed = not at_the_end
        for watched, samples in due if self._instructions.judges else ():
            try:
                self.run(
                    watched.record.place(occasion), partial(self._judge_graph, watched, occasion, samples)
                )
            except NotJudged as reason:
                self._recording.send(Gap(f"{watched.record.place(occasion)} was left to a worker: {reason}"))
                self._rows += [
                    watched.owed(occasion, role).row(str(reason)) for role in watched.record.roles if role
                ]

    def pay(self, debt: Owed, work: Callable[[], Sequence[Row]]) -> None:
        try:
            rows = self.run(f"the variables of {debt.line}", work)
        except NotJudged as reason:
            rows = [debt.row(str(reason))]
        for row in rows:
            self._recording.send(row)
        self._recording.send(Paid(debt.token))
        self._rows += rows

    def run(self, name: str, work: Callable[[], _Result]) -> _Result:
        """The program goes on whatever is raised here, and a death is known to be the judge's."""
        from conformance._judging.in_place import leaving_global_streams

        if name in self._instructions.skipped:
            raise NotJudged("its judge crashed")
        recording, before = self._recording, self._recording.activity.current
        recording.send(JudgeStarted(token := recording.new_key(), name, self._is_needed))
        recording.activity.set(Doing.JUDGING, token)
        self.tell(name)
        try:
            with recording.unwatched(), leaving_global_streams(), _collecting_only_new_garbage():
                return work()
        except NotJudged:
            raise
        except Exception as error:
            raise NotJudged(first_line(error)) from error
        finally:
            recording.activity.set(*before)

    def _judge_graph(self, watched: Watched, occasion: Occasion | None, samples: Sequence[Sample]) -> None:
        from conformance._execution.graphs.pickled import Alive
        from conformance._judging.in_place import judged_in_place

        if watched.program is None:
            return
        graph = replace(
            graph_of(watched.record, occasion, samples, watched.compiled), recipe=Alive(watched.program)
        )
        with pytensor.config.change_flags(floatX=watched.record.settings.get("floatX", "float64")):
            row = judged_in_place(
                graph, watched.observer, lambda row: self._instructions.imitations.get(row.backend, [])
            )
            erring = {finding.sample for finding in row.findings if finding.status == "error"}
            if watched.explain and (sample := next((s for s in samples if s.name in erring), None)):
                with contextlib.suppress(Exception):  # the finding stands without it
                    row = watched.explain(row, sample)
        self._recording.send(JudgedGraph(watched.key, occasion, frozenset(s.name for s in samples), row))
        self._rows.append(row)

    def _work_off(self) -> None:
        while self._waiting:
            self._waiting.pop(0)()


@contextlib.contextmanager
def _collecting_only_new_garbage() -> Iterator[None]:
    """Building graphs allocates heavily, and each full collection would walk all of the program's objects."""
    thresholds, was_frozen = gc.get_threshold(), gc.get_freeze_count()
    gc.freeze()
    gc.set_threshold(50_000, 20, 50)
    try:
        yield
    finally:
        gc.collect()  # a function's arrays hang on cycles
        gc.set_threshold(*thresholds)
        if not was_frozen:
            gc.unfreeze()
