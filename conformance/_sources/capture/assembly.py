"""Puts the records of a program's processes together into graphs and rows."""

import pickle
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import TypeVar

from msgspec import structs

from conformance._data.commands import extended
from conformance._data.graph import Graph, Sample
from conformance._data.observation import Compiled, Failure
from conformance._data.row import Row
from conformance._data.status import REFERENCE
from conformance._data.wording import first_few
from conformance._sources.capture.calls import Calls, graph_of, thinned
from conformance._sources.capture.records import (
    CallCount,
    CapturedFunction,
    Derived,
    Doing,
    Gap,
    JudgedGraph,
    Linked,
    Occasion,
    Owed,
    Paid,
    Record,
)

_Kind = TypeVar("_Kind")


@dataclass(frozen=True)
class Death:
    """The program died or hung inside one of its functions."""

    function: str
    backend: str
    failure: Failure


@dataclass(frozen=True)
class Replay:
    # The command that checks a graph again, given the tests that compiled it, if any did.
    command: Callable[[list[str]], str] = lambda _: ""
    edges: bool = False
    # False for a test suite: each backend is then judged by a replay.
    has_own_backends: bool = True


@dataclass
class Captured:
    graphs: list[Graph] = field(default_factory=list)
    # How many more were only duplicates of those.
    duplicates: int = 0
    # Those that no worker can build. The recipe of each is a text or a Failure that says why.
    without_recipe: list[Graph] = field(default_factory=list)
    # The plug-in's, and one for each line whose rows are still owed.
    rows: list[Row] = field(default_factory=list)
    # Those that the program itself runs its functions on.
    backends: list[str] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    # PyTensor's settings that any function was compiled with, where they are not the defaults.
    settings: dict[str, str] = field(default_factory=dict)
    death: Death | None = None
    # How the program ended, unless it ended well.
    problem: str | None = None
    output: str = ""


@dataclass
class _Use:
    """One function on one line of the program, however many occasions that line had."""

    function: CapturedFunction
    occasion: Occasion | None
    samples: list[Sample] = field(default_factory=list)
    # The names of the calls that never returned.
    lost: list[str] = field(default_factory=list)
    judged: list[JudgedGraph] = field(default_factory=list)


def assemble(
    records: Sequence[Record], calls: Calls, replay: Replay, death: Failure | None, last: tuple[Doing, int]
) -> Captured:
    captured = Captured(gaps=list(dict.fromkeys(_all(Gap, records))))
    captured.rows = _merged_rows([*_all(Row, records), *_rows_still_owed(records)])
    functions = {function.key: function for function in _all(CapturedFunction, records)}
    linked = {record.key: record.compiled for record in _all(Linked, records)}
    uses = _uses(records, functions, calls, linked)

    def graph_for(use: _Use, name: str) -> Graph:
        compiled = (
            linked.get(use.function.key, Compiled())
            if replay.has_own_backends and use.function.is_the_programs_own
            else None
        )
        rows = [structs.replace(judged.row, case=name) for judged in use.judged]
        return replace(
            graph_of(use.function, use.occasion, use.samples, compiled),
            id=name,
            wants_edges=replay.edges,
            judged_rows=tuple(_merged_rows(rows)),
            judged_samples=frozenset(name for judged in use.judged for name in judged.samples),
        )

    terms = {(use.function.terms_of, use.occasion): use for use in uses if use.function.terms_of}
    names, seen = {}, Counter[str]()
    alike: dict[object, list[tuple[Graph, str | None]]] = defaultdict(list)
    for use in (use for use in uses if not use.function.terms_of):
        function, place = use.function, use.function.place(use.occasion)
        seen[place] += 1
        names[function.key] = name = place if seen[place] == 1 else f"{place}#{seen[place]}"
        if function.backend and function.only_on is None and function.backend not in captured.backends:
            captured.backends.append(function.backend)
        # A sampler ends its chains as it likes, and the program's own death is told below.
        if (
            use.lost
            and not (use.occasion and use.occasion.is_search)
            and not (death and last[1] == function.key)
        ):
            captured.gaps.append(
                Gap(f"{first_few(use.lost, 3)} of {name}, which never returned.", fatal=True)
            )
        graph = graph_for(use, name)
        if isinstance(function.recipe, str | Failure):
            captured.without_recipe.append(_with_command(graph, replay.command([])))
            continue
        if (breakdown := terms.get((function.key, use.occasion))) and not isinstance(
            breakdown.function.recipe, str
        ):
            graph = replace(graph, terms=graph_for(breakdown, name))
        kind = function.structure or name, repr(function.settings), function.only_on, function.roles
        alike[name if replay.has_own_backends else kind].append((graph, function.test))
        captured.settings |= function.settings
    # Each change of settings starts new processes, and tests change them often.
    for group in sorted(alike.values(), key=lambda g: repr(g[0][0].settings) if g[0][0].in_suite else ""):
        command = replay.command([test for _, test in group if test])
        captured.graphs.append(_with_command(_merged([graph for graph, _ in group]), command))
        captured.duplicates += len(group) - 1

    doing, key = last
    if death and doing in (Doing.COMPILING, Doing.CALLING) and key in functions:
        function, place = functions[key], functions[key].place()
        when = "while it was compiled" if doing == Doing.COMPILING else "in a call"
        name = names.setdefault(key, f"{place}#{seen[place] + 1}" if seen[place] else place)
        told = replace(death, message=f"in the program itself, {when}: {death.message}")
        captured.death = Death(name, function.backend or REFERENCE, told)
    unjudged = {
        use.function.key: use.function
        for use in uses
        if isinstance(use.function.recipe, str) and not use.judged
    }
    left_out = [
        f
        for f in (functions | unjudged).values()
        if not f.terms_of and (f.key not in names or f.key in unjudged)
    ]
    captured.gaps += _gaps(left_out, set(unjudged))
    return captured


def _all(kind: type[_Kind], records: Sequence[Record]) -> list[_Kind]:
    return [record for record in records if isinstance(record, kind)]


def _uses(
    records: Sequence[Record],
    functions: dict[int, CapturedFunction],
    calls: Calls,
    linked: dict[int, Compiled],
) -> list[_Use]:
    """In the order in which the functions were made."""
    counts = {record.key: record.calls for record in _all(CallCount, records)}
    uses: dict[int, dict[object, _Use]] = defaultdict(dict)

    def use_of(key: int, occasion: Occasion | None) -> _Use:
        # A line's occasions are numbered by each process for itself.
        line = occasion and (occasion.line, occasion.purpose, occasion.key >> 32)
        return uses[key].setdefault(line, _Use(functions[key], occasion))

    for occasion in (None, *_all(Occasion, records)):
        for key in calls.keys(occasion):
            samples, lost = calls.samples(key, occasion, 0 if occasion else counts.get(key, 0))
            use_of(key, occasion).samples += samples
            use_of(key, occasion).lost += lost
    for key in (key for key, compiled in linked.items() if compiled.failure and key not in uses):
        use_of(key, functions[key].occasion)
    for judged in _all(JudgedGraph, records):
        use_of(judged.key, judged.occasion).judged.append(judged)
    # A gradient that a function computed, and that got no input itself.
    for derived in _all(Derived, records):
        gradient = functions[derived.key]
        if derived.function in uses and derived.key not in uses and "gradient" in gradient.roles:
            reason = (
                gradient.recipe
                if isinstance(gradient.recipe, str)
                else "the inputs of its cost were not seen"
            )
            use_of(derived.key, next(iter(uses[derived.function].values())).occasion).function = replace(
                gradient, recipe=reason
            )
    return [use for key in functions if key in uses for use in uses[key].values()]


def _rows_still_owed(records: Sequence[Record]) -> list[Row]:
    debts: dict[object, Owed] = {}
    for record in records:
        if isinstance(record, Owed):
            debts[record.token] = record
        elif isinstance(record, Paid):
            debts.pop(record.token, None)
    return [owed.row("not all of it was judged") for owed in debts.values()]


def _merged_rows(rows: Iterable[Row]) -> list[Row]:
    """One for each name and backend, however often it was judged."""
    alike = defaultdict(list)
    for row in rows:
        alike[row.case, row.backend].append(row)
    return [reduce(Row.merged_with, group) for group in alike.values()]


def _with_command(graph: Graph, command: str) -> Graph:
    own = command and extended(command, ["--own-backend"])
    rows = (
        structs.replace(row, rerun=own) if row.findings or row.undecided else row for row in graph.judged_rows
    )
    return replace(graph, rerun=command, judged_rows=tuple(rows))


def _merged(duplicates: list[Graph]) -> Graph:
    """The first, with every other's inputs that it does not have already."""
    first, *others = duplicates
    if not others:
        return first
    known = {pickle.dumps(sample.arguments) for sample in first.samples}
    more = {
        content: replace(sample, name=f"{graph.id}:{sample.name}")
        for graph in reversed(others)
        for sample in graph.samples
        if (content := pickle.dumps(sample.arguments)) not in known
    }
    samples = [*first.samples, *more.values()]
    return replace(first, samples=tuple(thinned(samples) if "draws" in first.roles else samples))


def _gaps(left_out: Sequence[CapturedFunction], called: set[int]) -> list[Gap]:
    gaps, tests = [], []
    for function in left_out:
        # A graph derived from a function is no function of the program's, and has no backend of its own.
        vital = "log-density" in function.roles and function.backend is not None
        if function.key in called:
            # One with a role has a row that says so.
            gaps += [Gap(f"{function.place()} was not checked: {function.recipe}.")] * (
                not any(function.roles)
            )
        elif function.test and not vital:
            tests.append(function.test)
        else:
            what = "a log-density" if vital else "a function" if function.backend else "a graph"
            gaps.append(
                Gap(f"{function.place()}: {what} was compiled, but no input of it was seen.", fatal=vital)
            )
    if tests:
        where = first_few(list(dict.fromkeys(tests)), 3)
        gaps.append(Gap(f"No input was seen of {len(tests)} compiled graphs, in {where}."))
    return list(dict.fromkeys(gaps))
