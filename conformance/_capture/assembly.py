"""Puts the records of a program's processes together into graphs."""

import pickle
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field, replace

from msgspec import structs

from conformance._capture.records import (
    CallCount,
    CapturedCall,
    CapturedFunction,
    CompileFailed,
    Derived,
    Doing,
    Gap,
    JudgedVariable,
    Record,
)
from conformance._model.graph import Graph, Sample
from conformance._model.observation import Failure
from conformance._model.row import Row
from conformance._model.status import REFERENCE
from conformance._model.wording import first_few
from conformance._processes.spool import Spool

# Each process records up to 23 calls of a function.
_CALLS = 32
# Each sample of a random graph is drawn thousands of times.
_CALLS_OF_RANDOM = 3
_PASSED_ON = ("settings", "only_on", "roles", "variables", "of_log_density", "line", "purpose")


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


@dataclass
class Captured:
    # How many were spooled, and how many more were only duplicates of those.
    graphs: int = 0
    duplicates: int = 0
    # By name: those that were used, and have no graph to replay.
    without_graph: dict[str, CapturedFunction] = field(default_factory=dict)
    # Of the variables of its models.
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


def assemble(
    records: Sequence[Record],
    spool: Spool[Graph],
    replay: Replay,
    death: Failure | None,
    last: tuple[Doing, int],
) -> Captured:
    captured = Captured(gaps=list(dict.fromkeys(record for record in records if isinstance(record, Gap))))
    captured.rows = _merged_rows(record.row for record in records if isinstance(record, JudgedVariable))
    functions = {record.key: record for record in records if isinstance(record, CapturedFunction)}
    counts = {record.key: record.calls for record in records if isinstance(record, CallCount)}
    # In the order in which they were first called.
    calls: dict[int, list[CapturedCall]] = defaultdict(list)
    for record in records:
        if isinstance(record, CapturedCall | CompileFailed) and record.key in functions:
            calls[record.key] += [record] if isinstance(record, CapturedCall) else []

    for key, reason in _left_unchecked(records, functions, calls).items():
        functions[key], calls[key] = replace(functions[key], recipe=reason), []

    def graph_of(function: CapturedFunction, name: str) -> Graph:
        samples = _samples(calls[function.key], counts.get(function.key, 0), "draws" in function.roles)
        details = {key: getattr(function, key) for key in _PASSED_ON}
        return Graph.without_case(
            name,
            function.recipe,
            samples,
            own_backend=function.backend,
            wants_edges=replay.edges,
            in_suite=bool(function.test),
            **details,
        )

    terms = {
        f.terms_of: f
        for f in functions.values()
        if f.terms_of and f.key in calls and not isinstance(f.recipe, str)
    }
    names, seen = {}, Counter[str]()
    alike: dict[object, list[tuple[Graph, str | None]]] = defaultdict(list)
    for function in (functions[key] for key in list(calls) if not functions[key].terms_of):
        seen[function.place] += 1
        names[function.key] = name = function.place + (
            f"#{seen[function.place]}" * (seen[function.place] > 1)
        )
        if function.backend and function.only_on is None and function.backend not in captured.backends:
            captured.backends.append(function.backend)
        if isinstance(function.recipe, str | Failure):
            captured.without_graph[name] = function
            continue
        breakdown = graph_of(terms[function.key], name) if function.key in terms else None
        kind = function.structure or function.key, repr(function.settings), function.only_on, function.roles
        alike[kind].append((replace(graph_of(function, name), terms=breakdown), function.test))
        captured.settings |= function.settings
    # Each change of settings starts new processes, and tests change them often.
    for group in sorted(alike.values(), key=lambda g: repr(g[0][0].settings) if g[0][0].in_suite else ""):
        command = replay.command([test for _, test in group if test])
        spool.append(replace(_merged([graph for graph, _ in group]), rerun=command))
        captured.graphs += 1
        captured.duplicates += len(group) - 1

    doing, key = last
    if death and doing in (Doing.COMPILING, Doing.CALLING) and key in functions:
        function = functions[key]
        when = "while it was compiled" if doing == Doing.COMPILING else "in a call"
        name = names.setdefault(
            key, function.place + (f"#{seen[function.place] + 1}" if seen[function.place] else "")
        )
        captured.death = Death(
            name,
            function.backend or REFERENCE,
            replace(death, message=f"in the program itself, {when}: {death.message}"),
        )
    left_out = [
        f for f in functions.values() if not f.terms_of and (f.key not in names or isinstance(f.recipe, str))
    ]
    captured.gaps += _gaps(left_out, set(calls))
    return captured


def _merged_rows(rows: Iterable[Row]) -> list[Row]:
    """One for each variable and line, however often it was judged there."""
    merged: dict[str, Row] = {}
    for row in rows:
        first, then = sorted(
            (merged.get(row.case, row), row), key=lambda one: (not one.diverges, not one.decided)
        )
        merged[row.case] = (
            structs.replace(
                first,
                roles=first.roles or then.roles,
                findings=first.findings + then.findings,
                judges=list(dict.fromkeys(first.judges + then.judges)),
                undecided=first.undecided | then.undecided,
                unverified=then.unverified | first.unverified,
                samples=first.samples + then.samples,
                samples_passed=first.samples_passed + then.samples_passed,
                sample_names=first.sample_names + then.sample_names,
                notes=list(dict.fromkeys(first.notes + then.notes)),
            )
            if row.case in merged
            else row
        )
    return list(merged.values())


def _left_unchecked(
    records: Sequence[Record], functions: dict[int, CapturedFunction], called: Container[int]
) -> dict[int, str]:
    """The gradients that a function computed and that got no input themselves, with the reasons."""
    used = (functions[r.key] for r in records if isinstance(r, Derived) and r.function in called)
    return {
        gradient.key: gradient.recipe
        if isinstance(gradient.recipe, str)
        else "the inputs of its cost were not seen"
        for gradient in used
        if gradient.key not in called and "gradient" in gradient.roles
    }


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
    return replace(first, samples=_thinned([*first.samples, *more.values()], "draws" in first.roles))


def _gaps(left_out: Sequence[CapturedFunction], called: set[int]) -> list[Gap]:
    gaps, tests = [], []
    for function in left_out:
        # A graph derived from a function is no function of the program's, and has no backend of its own.
        vital = "log-density" in function.roles and function.backend is not None
        if function.key in called:
            # One with a role has a row that says so.
            gaps += [Gap(f"{function.place} was not checked: {function.recipe}.")] * (not any(function.roles))
        elif function.test and not vital:
            tests.append(function.test)
        else:
            what = "a log-density" if vital else "a function" if function.backend else "a graph"
            gaps.append(
                Gap(f"{function.place}: {what} was compiled, but no input of it was seen.", fatal=vital)
            )
    if tests:
        where = first_few(list(dict.fromkeys(tests)), 3)
        gaps.append(Gap(f"No input was seen of {len(tests)} compiled graphs, in {where}."))
    return list(dict.fromkeys(gaps))


def _samples(recorded: list[CapturedCall], count: int, random: bool) -> tuple[Sample, ...]:
    """Each call also stands in for those that followed it and were not recorded."""
    # Forked processes count on from the same number, so their calls share names.
    unique = list({call.sample.name: call for call in recorded}.values())
    calls = sorted((call for call in unique if call.number), key=lambda call: call.number)[:_CALLS]
    ends = [*(call.number for call in calls[1:]), count + 1]
    samples = [
        replace(call.sample, calls=max(call.sample.calls, end - call.number))
        for call, end in zip(calls, ends, strict=False)
    ]
    # What spoils the posterior has also spoilt the sampler's way there.
    blames = tuple(blame for call in unique if not call.number for blame in call.sample.blames)
    samples = [replace(s, blames=blames) if s.tried_by_sampler else s for s in samples]
    return _thinned([*samples, *(call.sample for call in unique if not call.number)], random)


def _thinned(samples: list[Sample], random: bool) -> tuple[Sample, ...]:
    if random and len(samples) > _CALLS_OF_RANDOM:
        samples = [samples[n * (len(samples) - 1) // (_CALLS_OF_RANDOM - 1)] for n in range(_CALLS_OF_RANDOM)]
    return tuple(samples)
