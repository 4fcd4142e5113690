"""Runs in a worker: offers one rewrite variation after variation of its seeds."""

import contextlib
import shlex
import time
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
import pytensor
from numpy.random import RandomState

from conformance._data.errors import first_line
from conformance._data.graph import Graph, Program, Sample
from conformance._data.observation import Failure
from conformance._data.results import Varied
from conformance._data.row import Row
from conformance._data.status import REFERENCE, compiled, uncompiled
from conformance._data.wording import counted
from conformance._execution.graphs.description import declared_type
from conformance._execution.graphs.ops import core_of, is_random
from conformance._execution.graphs.pickled import Pickled, detached
from conformance._execution.quiet import quietly
from conformance._execution.time_limit import OutOfTime, time_limit
from conformance._sources.catalog.operands import ORDINARY
from conformance._sources.rewrites.examining import (
    Doubt,
    doubts,
    hidden_errors,
    judged_alone,
    judged_in_its_mode,
    program_of,
    unmasked,
)
from conformance._sources.rewrites.factors import determined
from conformance._sources.rewrites.inventory import Rewrite, registered
from conformance._sources.rewrites.lineage import Line, Lineage, Parent
from conformance._sources.rewrites.offering import Offer, Setting, offered, tracks
from conformance._sources.rewrites.screen import Difference
from conformance._sources.rewrites.seeds import Seed
from conformance._sources.rewrites.shortlist import Response, Shortlist
from conformance._sources.varying.edges import DELICATE_EDGES
from conformance._sources.varying.sampling import sample_of, valid_samples
from conformance._sources.varying.specimen import Specimen
from conformance._sources.varying.values import Finder
from conformance._sources.varying.variations import variations_of

FAMILY = "rewrite"
_TRIES_FOR_A_SEED, _TRIES_FOR_A_VARIATION = 300, 25
_SECONDS_FOR_ONE = 5
_LARGEST_INPUT = 3000
# Of the time, on differences that are mostly harmless.
_SHARE_FOR_JUDGES = 0.35
_COST_OF_A_WHOLE_MODE = 4
_SHARE_OF_NEW_SEEDS = 0.15
_PLAIN = (Difference.RAISES, Difference.SHAPE, Difference.NO_ERROR)
_SILENT = (Difference.GROSS, Difference.SHAPE)
# It ends when this many variations in a row have all been offered before.
_MOST_REPEATS = 300
# However slow the machine, as long as they take no more CPU time than this.
_LEAST_OFFERS, _SECONDS_FOR_THE_LEAST = 300, 3
_ODD_CHANGES = frozenset({"stale", "empty"})
_OFFERS_FOR_EACH_TALLY = 100


@dataclass(frozen=True)
class Suspect:
    """A variation that `pytensor.function` gets wrong. Or, without a difference, one to try compiled."""

    rewrite: str
    graph: Pickled
    samples: tuple[Sample, ...]
    changes: tuple[str, ...]
    difference: Difference | None

    @property
    def oddness(self) -> tuple[bool, bool, int]:
        """The least odd is told first."""
        is_exotic = not _ODD_CHANGES.isdisjoint(self.changes)
        return is_exotic, self.samples[0].name != ORDINARY, len(self.changes)

    def as_graph(self, number: int, seed: int, tests: Iterable[Path], backends: Sequence[str] = ()) -> Graph:
        """To run on these backends besides the rewrite's own."""
        home = registered()[self.rewrite].backend
        only_on = home if self.difference else compiled(home), *backends
        name = f"{FAMILY}:{self.rewrite}:{number}"
        words = ["--rewrite", self.rewrite, "--seed", str(seed), *(f"--tests={path}" for path in tests)]
        words += [] if self.difference else ["-b", only_on[0]]
        return Graph.without_case(
            name,
            self.graph,
            self.samples,
            rerun=shlex.join(["pytensor-conformance", "fuzz", *words]),
            family=FAMILY,
            only_on=only_on,
            suspected=self.rewrite if self.difference else None,
        )


@dataclass(frozen=True)
class Lost:
    """A variation was wrong, but could not be handed on. So the rewrite has no verdict."""

    reason: str


@dataclass(frozen=True)
class _Fault:
    seed: int
    changes: frozenset[str]
    edge: str
    # The difference, any exception, the Ops that the rewrite took, and whether it executed an edited line.
    symptom: tuple[Difference, type | None, set[type], bool]


def search(
    name: str,
    seeds: Sequence[Seed],
    edited: Collection[Line],
    seed: int,
    seconds: float,
    most: int | None,
    to_compile: int = 0,
) -> Iterator[Suspect | Lost | Varied | str]:
    """For `seconds` or `most` variations, of which it picks `to_compile`. Its last tally holds."""
    rewrite, troubles = registered()[name], []
    # Noting where each variable was made would take a seventh of the time.
    with pytensor.config.change_flags(mode=rewrite.mode, traceback__limit=0):
        searcher = _Searcher(rewrite, seeds, edited, RandomState(seed))
        deadline = time.monotonic() + seconds

        def has_time() -> bool:
            is_owed = searcher.tally.offered < _LEAST_OFFERS and searcher.elapsed < _SECONDS_FOR_THE_LEAST
            return is_owed or time.monotonic() < deadline

        while has_time() and searcher.tally.offered != most and searcher.repeats < _MOST_REPEATS:
            searcher.repeats += 1
            with quietly(), contextlib.suppress(OutOfTime), time_limit(_SECONDS_FOR_ONE):
                try:
                    searcher.step()
                except Exception as error:  # on a graph that nobody foresaw, and that counts for nothing
                    troubles.append(Failure.of(error).message.partition("\n")[0])
            while searcher.suspects:
                yield searcher.suspects.pop()
            searcher.tally.seconds = round(searcher.elapsed, 2)
            if not searcher.tally.offered % _OFFERS_FOR_EACH_TALLY:
                yield searcher.tally
        with quietly():
            picked = [*islice(searcher.worth_compiling(), to_compile)]
    searcher.tally.to_compile = len(picked)
    yield from picked
    yield searcher.tally
    if troubles:
        yield f"The harness failed on {counted(len(troubles), 'variation')} for {name}: {troubles[0]}"


class _Searcher:
    def __init__(
        self, rewrite: Rewrite, seeds: Sequence[Seed], edited: Collection[Line], rng: RandomState
    ) -> None:
        self._rewrite, self._rng, self._started = rewrite, rng, time.process_time()
        self.tally, self.suspects, self.repeats = Varied(), list[Suspect | Lost](), 0
        self._seeds = deque(enumerate(seeds))
        self._lineage, self._seen = Lineage(edited, rng), set[str]()
        self._faults, self._acquittals = list[_Fault](), Counter[object]()
        self._on_judges = 0.0  # CPU seconds
        self._shortlist = Shortlist()

    @property
    def elapsed(self) -> float:
        return time.process_time() - self._started

    def step(self) -> None:
        wants_seed = self._seeds and self._rng.rand() < _SHARE_OF_NEW_SEEDS
        if parent := None if wants_seed else self._lineage.next():
            self._vary(parent)
        elif self._seeds:
            self._take_seed(*self._seeds.popleft())

    def worth_compiling(self) -> Iterator[Suspect]:
        def in_its_mode(varied: Parent) -> Response | None:
            with contextlib.suppress(OutOfTime), time_limit(_SECONDS_FOR_ONE):
                return self._response(offered(self._rewrite, varied.specimen, Setting(alone=False)))
            return None

        for varied in self._shortlist.most_varied(in_its_mode):
            with contextlib.suppress(Exception, OutOfTime), time_limit(_SECONDS_FOR_ONE):
                if not (found := self._with_values(varied.specimen, _TRIES_FOR_A_VARIATION)):
                    continue
                finder, specimen = found
                valid = valid_samples(finder, specimen.values, self._rng)
                samples = tuple(sample_of(edge, specimen, values) for edge, values, _ in valid)
                graph = _to_hand_on(Program(specimen.inputs, list(specimen.outputs)))
                yield from [Suspect(self._rewrite.name, graph, samples, varied.changes, None)] * bool(samples)

    def _response(self, offer: Offer) -> Response:
        return Response(offer.raised is not None, self._lineage.is_at_the_edit(offer), offer.fired)

    def _take_seed(self, number: int, seed: Seed) -> None:
        self.repeats = 0
        specimen = Specimen(seed.graph.build().outputs)
        if _is_small(specimen) and (found := self._with_values(specimen, _TRIES_FOR_A_SEED)):
            finder, specimen = found
            # Lengths that happen to be equal hide a wrong axis.
            for _ in specimen.inputs:
                specimen = Specimen(
                    specimen.outputs, finder.with_other_lengths(specimen.values, 20) or specimen.values
                )
            self.tally.seeds += seed.fires
            self._offer(Parent(specimen, seed.setting, number))

    def _vary(self, parent: Parent) -> None:
        if parent.due is None:
            parent.due = deque(variations_of(parent.specimen, self._rng))
        if parent.due:
            variation = parent.due.popleft()
            try:
                specimen = variation.make()
                is_new = all(declared_type(v)[0] for v in specimen.outputs) and specimen.key not in self._seen
            except Exception:  # an Op refuses such operands
                return
            if is_new and _is_small(specimen):
                parent.cost += (2 + len(specimen.nodes)) * (
                    1 if parent.setting.alone else _COST_OF_A_WHOLE_MODE
                )
                self._offer(Parent(specimen, parent.setting, parent.seed, (*parent.changes, variation.kind)))

    def _with_values(self, specimen: Specimen, tries: int) -> tuple[Finder, Specimen] | None:
        try:
            finder = Finder(specimen, self._rng)
            values = finder.values(tries)
        except Exception:  # it has no Python code, or an input of a type that we cannot draw
            return None
        return None if values is None else (finder, Specimen(specimen.outputs, values))

    def _offer(self, varied: Parent) -> None:
        self._seen.add(varied.specimen.key)
        self.tally.offered, self.repeats = self.tally.offered + 1, 0
        offer = offered(self._rewrite, varied.specimen, varied.setting)
        if offer.steps and self._rewrite.backend != uncompiled(REFERENCE):
            # Also where it declines: a backend may be unable to do without it.
            self._shortlist.add(varied, offer, self._response(offer))
        if not offer.fired or self._rewrite.is_only_compiled:
            self.tally.replaced += offer.fired
            self._lineage.add(varied, offer)
            return
        if offer.replacement and self._lineage.is_at_the_edit(offer) and not self._rewrite.may_hide_errors:
            for doubt in hidden_errors(self._rewrite, varied.specimen, offer.replacement, self._rng):
                self._is_acquitted(varied, offer, doubt)
        if not (found := self._with_values(varied.specimen, _TRIES_FOR_A_VARIATION)):
            return
        finder, varied.specimen = found
        self.tally.replaced += 1
        if (replacement := offer.replacement) is None:
            self._is_acquitted(varied, offer, Doubt(Difference.RAISES, ORDINARY, varied.specimen.values))
            return
        self._lineage.add(varied, offer)
        if pair := determined(varied.specimen, replacement):
            varied, offer = replace(varied, specimen=pair[0]), replace(offer, replacement=pair[1])
            finder = Finder(varied.specimen, self._rng)
        try:
            differing = list(doubts(varied.specimen, finder, offer.replacement, self._rng, bool(pair)))
        except NotImplementedError:
            return
        verdicts = (self._is_acquitted(varied, offer, doubt) for doubt in differing if doubt)
        if differing and _all_acquitted(verdicts):
            self.tally.survived += 1
            self.tally.at_the_edit += self._lineage.is_at_the_edit(offer)

    def _is_acquitted(self, varied: Parent, offer: Offer, doubt: Doubt) -> bool | None:
        """None if the judges were not asked."""
        specimen, replacement = varied.specimen, offer.replacement
        raised = type(doubt.replaced.error) if doubt.replaced else offer.raised
        taken = {type(core_of(node.op)) for node in specimen.nodes if tracks(self._rewrite, node)}
        symptom = doubt.difference, raised, taken, self._lineage.is_at_the_edit(offer)
        fault = _Fault(varied.seed, frozenset(varied.changes), doubt.edge.rstrip("_1234"), symptom)
        if self._is_explained(fault):
            return False
        is_plain = doubt.difference in _PLAIN or (
            doubt.difference == Difference.GROSS
            and doubt.edge not in DELICATE_EDGES
            and not is_random(specimen.outputs)
        )
        alike = doubt.difference, fault.edge, *sorted({str(declared_type(v)[0]) for v in specimen.roots})
        # What they have let pass before is brought to them ever more seldom.
        is_due = self._rng.rand() < (8 if is_plain else 1) / (1 + self._acquittals[alike]) ** 2
        if not is_due or (not is_plain and self._on_judges > 0.2 + _SHARE_FOR_JUDGES * self.elapsed):
            return None
        started, sample = time.process_time(), sample_of(doubt.edge, specimen, doubt.values)
        program = program_of(self._rewrite, specimen, doubt)
        is_judged_alone = replacement is not None and varied.setting.alone
        is_wrong = not is_judged_alone or _is_wrong(judged_alone(specimen, replacement, doubt))
        # That another rewrite happens to come first does not make an edit right.
        may_be_masked = (
            is_judged_alone and doubt.difference in _SILENT and self._lineage.is_at_the_edit(offer)
        )
        if is_wrong and (failing := self._failing(program, sample, may_be_masked)):
            try:
                graph = _to_hand_on(failing)
            except Exception as error:
                self.suspects.append(Lost(first_line(error)))
                return False
            self._faults.append(fault)
            self.suspects.append(
                Suspect(self._rewrite.name, graph, (sample,), varied.changes, doubt.difference)
            )
            return False
        self._acquittals[alike] += 1
        self._on_judges += (time.process_time() - started) * (not is_plain)
        is_wrong_alone = is_wrong and varied.setting.alone
        self.tally.wrong_alone += is_wrong_alone
        return not is_wrong_alone

    def _failing(self, program: Program, sample: Sample, may_be_masked: bool) -> Program | None:
        """The program, in a mode in which `pytensor.function` gets it wrong."""
        if _is_wrong(judged_in_its_mode(self._rewrite, program, sample)):
            return program
        other = unmasked(self._rewrite, program) if may_be_masked else None
        return other if other and _is_wrong(judged_in_its_mode(self._rewrite, other, sample)) else None

    def _is_explained(self, fault: _Fault) -> bool:
        """By one that differs in the same way after fewer changes: of this seed, or of two others."""
        simpler = [
            other.seed
            for other in self._faults
            if other.changes <= fault.changes
            and other.symptom == fault.symptom
            and other.edge in (fault.edge, ORDINARY)
        ]
        return fault.seed in simpler or len(simpler) > 1


def _is_small(specimen: Specimen) -> bool:
    return sum(np.prod([n or 1 for n in declared_type(v)[1]]) for v in specimen.inputs) <= _LARGEST_INPUT


def _to_hand_on(program: Program) -> Pickled:
    program = detached(program)
    for variable, name in zip(program.inputs, "xyzuvwabcd", strict=False):
        variable.name = name
    return Pickled.of(program)


def _is_wrong(row: Row) -> bool:
    """PyTensor refuses a replacement of another dtype, so a wrong one comes from an Op's own code."""
    return any(finding.status != "wrong_dtype" for finding in row.findings)


def _all_acquitted(verdicts: Iterator[bool | None]) -> bool:
    """It goes on past a sample that the judges were not asked about, but not past a fault."""
    was_asked = True
    for verdict in verdicts:
        if verdict is False:
            return False
        was_asked &= bool(verdict)
    return was_asked
