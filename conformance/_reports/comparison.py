"""What changed from one set of runs to another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from conformance._model import answers
from conformance._model.causes import Cause
from conformance._model.errors import UsageError
from conformance._model.finding import COMPILING, REWRITING, Finding
from conformance._model.results import Results
from conformance._model.row import Row
from conformance._reports.columns import Column, columns_of, missing_shards
from conformance._reports.explanation import headline

BROKE, LOST, FIXED, GAINED, OTHER = "Broke", "Lost support", "Fixed", "Gained support", "Changed otherwise"
UNDECIDED = "Lost evidence"
ONLY_OLD, ONLY_NEW = "Missing from the new run", "Missing from the old run"
KINDS = (BROKE, LOST, UNDECIDED, FIXED, GAINED, OTHER, ONLY_OLD, ONLY_NEW)
REGRESSIONS = (BROKE, LOST, UNDECIDED)
# An error has grown if it is this many times as large.
_GROWTH = 2
_SMALL_ERROR = 1e-3
# After one of these, nothing else could have been seen on that sample.
_BLINDING = ("crash", "timeout", "error", "missing_error", "wrong_shape")
# A finding may name one of these in place of a sample.
_STAGES = {COMPILING, REWRITING}


@dataclass(frozen=True)
class Side:
    row: Row
    column: Column


@dataclass(frozen=True)
class Change:
    case: str
    backend: str
    before: str
    after: str
    # None where that run lacks the row.
    old: Side | None = None
    new: Side | None = None

    @property
    def gained_samples(self) -> bool:
        """And the old row does not say which."""
        if not (self.old and self.new) or self.old.row.sample_names:
            return False
        return 0 < self.old.row.samples < self.new.row.samples


@dataclass
class Comparison:
    changes: dict[str, list[Change]]
    # Name, old version, new version.
    versions: list[tuple[str, str, str]]
    compared: int
    warnings: list[str]
    # The new side has all its rows, so the absence of a regression means something.
    whole: bool
    causes: dict[str, Cause] = field(default_factory=dict)

    @property
    def regressions(self) -> int:
        return sum(len(self.changes.get(kind, ())) for kind in REGRESSIONS)

    @property
    def exit_status(self) -> int:
        return 1 if self.regressions else 0 if self.compared and self.whole else 2

    @property
    def title(self) -> str:
        if self.exit_status == 2:
            return "No verdict: " + ("the new run is not whole" if self.compared else "nothing was compared")
        count, fixed = self.regressions, len(self.changes.get(FIXED, ()))
        return f"{count} regression{'s' * (count != 1)}, {fixed} fixed, in {self.compared} rows compared"


def compare(old: Sequence[Results], new: Sequence[Results]) -> Comparison:
    changes: dict[str, list[Change]] = {kind: [] for kind in KINDS}
    compared = 0
    for title, before, after in _paired(columns_of(old), columns_of(new)):
        for case in sorted(before.keys() | after.keys()):
            sides = before.get(case), after.get(case)
            was, now = (side.row if side else None for side in sides)
            compared += was is not None and now is not None and (was.decided or now.decided)
            if kind := kind_of_change(was, now):
                worse = fresh_findings(was, now) if was and now else []
                told = f"{worse[0].status}: {worse[0].message}" if worse else _told(now)
                if kind == UNDECIDED and was and now:
                    sample, reason = next(iter(lost_samples(was, now).items()))
                    told = f"undecided on {sample}: {reason}"
                changes[kind].append(Change(case, title, _told(was), told, *sides))
    warnings = [f"{side}: {gap}" for side, runs in (("Old", old), ("New", new)) for gap in _gaps(runs)]
    if resampled := {c.case for kind in REGRESSIONS for c in changes[kind] if c.gained_samples}:
        warnings.append(
            f"Graphs that regressed and have more samples than in the old run: {len(resampled)}. "
            "A fault on an added sample may be an old one. Run both sides with the same catalog to tell."
        )
    facts = _facts(old), _facts(new)
    versions = [(name, *(side.get(name, "absent") for side in facts)) for name in facts[0] | facts[1]]
    return Comparison(
        changes={kind: found for kind, found in changes.items() if found},
        versions=[(name, was, now) for name, was, now in versions if was != now],
        compared=compared,
        warnings=warnings,
        whole=not _gaps(new),
        causes={name: cause for run in (*old, *new) for name, cause in run.causes.items()},
    )


def kind_of_change(old: Row | None, new: Row | None) -> str | None:
    if old is None or new is None:
        return ONLY_NEW if old is None else ONLY_OLD
    if fresh_findings(old, new):
        return BROKE
    if new.status == "unsupported" and (old.status == "pass" or (old.diverges and old.samples_passed)):
        return LOST
    if lost_samples(old, new):
        return UNDECIDED
    if new.status == "pass" and old.status == "unsupported":
        return GAINED
    if new.status == "pass" and old.diverges:
        return FIXED
    return OTHER if old.status != new.status else None


def lost_samples(old: Row, new: Row) -> dict[str, str]:
    """The samples that had a verdict and now have none, with the reasons."""
    if not old.decided or (new.undecided and any(f.sample == COMPILING for f in _findings(old))):
        return {}
    return {sample: reason for sample, reason in new.open_samples.items() if _had_verdict(old, sample)}


def _had_verdict(row: Row, sample: str) -> bool:
    names = _sample_names(row)
    return sample not in row.undecided and (not names or sample in names | _STAGES)


def _sample_names(row: Row) -> set[str]:
    """Empty if they are not known. An older row names only those that did not pass, which may be all."""
    named = {finding.sample for finding in row.findings} | row.undecided.keys()
    names_all = row.diverges and not row.samples_passed and 0 < row.samples <= len(named - _STAGES)
    return set(row.sample_names) or (named if names_all else set())


def fresh_findings(old: Row, new: Row) -> list[Finding]:
    """What fails now and was seen not to before. A row that already diverged can still get worse."""
    if old.status == "inconclusive":
        return []
    earlier = _findings(old)

    def seen(finding: Finding) -> bool:
        return any(
            (was.sample == finding.sample and (_is_no_worse(was, finding) or _hid(was, finding)))
            or was.sample == COMPILING
            or (finding.undefined and was.known == finding.known)
            for was in earlier
        )

    return [f for f in _findings(new) if not seen(f) and _had_verdict(old, f.sample)]


def _hid(old: Finding, new: Finding) -> bool:
    same_result = old.result is None or new.result in (None, old.result)
    return old.status in _BLINDING and old.status != new.status and same_result


def _is_no_worse(old: Finding, new: Finding) -> bool:
    if (old.status, old.result) != (new.status, new.result) or (new.not_finite and not old.not_finite):
        return False
    if old.answer and new.answer and answers.is_among(new.answer, old.answer):
        return True
    if old.error is not None and new.error is not None:
        # Lost digits fall on other elements with each library version; a gross error has no such excuse.
        moved = (
            old.answer
            and new.answer
            and new.error > _SMALL_ERROR
            and not answers.same_places(new.answer, old.answer)
        )
        return new.error < _GROWTH * old.error and not moved
    if new.status == "wrong_value" and not (old.answer and new.answer):
        # Draws: one sign of growth is that the known cause no longer accounts for them.
        return not (old.imitated_by and not new.imitated_by and new.resembles)
    return not (old.answer and new.answer)


def _findings(row: Row) -> list[Finding]:
    """The contract fixes only a row's status and message, so a row may come without findings."""
    if row.findings or not row.diverges:
        return row.findings
    return [Finding(COMPILING, row.status, row.message or "")]  # type: ignore[arg-type]


def _told(row: Row | None) -> str:
    return "missing" if row is None else headline(row).removesuffix(": ")


def _paired(old: list[Column], new: list[Column]) -> Iterator[tuple[str, dict[str, Side], dict[str, Side]]]:
    """By backend, and by platform too where a side has several."""
    several = any(len({column.platform for column in side}) > 1 for side in (old, new))
    sides: list[dict[str, dict[str, Side]]] = [{}, {}]
    for columns, side in zip((old, new), sides, strict=True):
        for column in columns:
            title = f"{column.backend} {column.platform}" if several else column.backend
            if title in side:
                raise UsageError(f"one side holds {title} on several versions; compare one set at a time")
            side[title] = {
                case: Side(row, column) for case, row in column.rows.items() if row.status != "not_run"
            }
    for title in sides[0] | sides[1]:
        yield title, sides[0].get(title, {}), sides[1].get(title, {})


def _facts(runs: Sequence[Results]) -> dict[str, str]:
    values: dict[str, set[str]] = {}
    for environment in (run.environment for run in runs):
        facts = {**environment.packages, "Python": environment.python, "platform": environment.platform}
        for name, value in {**facts, **environment.settings, "PyTensor's source": environment.source}.items():
            values.setdefault(name, set()).add(value or "unknown")
    return {name: ", ".join(sorted(found)) for name, found in values.items()}


def _gaps(runs: Sequence[Results]) -> list[str]:
    incomplete = not all(run.run.complete for run in runs)
    return (
        missing_shards(runs)
        + ["The run is incomplete."] * incomplete
        + [f"Mistake in a case: {m}" for run in runs for m in run.mistakes]
    )
