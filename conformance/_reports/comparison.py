"""What changed from one set of runs to another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from conformance._data import answers
from conformance._data.causes import Cause
from conformance._data.errors import UsageError
from conformance._data.finding import COMPILING, REWRITING, Finding
from conformance._data.results import Results
from conformance._data.row import Row
from conformance._reports.columns import Column, columns_of, missing_shards
from conformance._reports.explanation import headline

BROKE, LOST, FIXED, GAINED, OTHER = "Broke", "Lost support", "Fixed", "Gained support", "Changed otherwise"
UNDECIDED = "Lost evidence"
DIED = "Lost with the program"
UNSETTLED, WAIVED = "No longer shown wrong, nor right", "Waived by your ledger"
ONLY_OLD, ONLY_NEW = "Missing from the new run", "Missing from the old run"
KINDS = (BROKE, LOST, UNDECIDED, DIED, WAIVED, FIXED, UNSETTLED, GAINED, OTHER, ONLY_OLD, ONLY_NEW)
REGRESSIONS = (BROKE, LOST, UNDECIDED, DIED)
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
    # The backends and shards that a side lacks altogether, in words.
    not_run: list[str] = field(default_factory=list)

    @property
    def regressed(self) -> list[Change]:
        """Of all kinds, with those first that were right before."""
        return sorted((one for kind in REGRESSIONS for one in self.changes.get(kind, ())), key=_was_faulty)

    @property
    def first_failure(self) -> Row | None:
        """The new row of the regression to read first, with only the findings that are worse."""
        pairs = [(one.old.row, one.new.row) for one in self.changes.get(BROKE, ()) if one.old and one.new]
        if not pairs:
            return None
        old, new = min(pairs, key=lambda pair: not pair[1].reproducer)
        return replace(new, findings=sorted(fresh_findings(old, new), key=lambda finding: finding.accepted))

    @property
    def regressions(self) -> int:
        return len(self.regressed)

    @property
    def exit_status(self) -> int:
        return 1 if self.regressions else 0 if self.compared and self.whole else 2

    @property
    def title(self) -> str:
        if self.exit_status == 2:
            return "No verdict: " + ("the new run is not whole" if self.compared else "nothing was compared")
        count, fixed = self.regressions, len(self.changes.get(FIXED, ()))
        fixed += sum(
            bool(one.new and one.new.row.status == "pass") for one in self.changes.get(UNSETTLED, ())
        )
        return f"{count} regression{'s' * (count != 1)}, {fixed} fixed, in {self.compared} rows compared"


def compare(old: Sequence[Results], new: Sequence[Results], waiving: bool = False) -> Comparison:
    """With `waiving`, a finding that the user's own ledger accepts is no regression."""
    changes: dict[str, list[Change]] = {kind: [] for kind in KINDS}
    compared, not_run = (
        0,
        [f"{side} run: {gap}" for side, runs in (("Old", old), ("New", new)) for gap in missing_shards(runs)],
    )
    failures = [next(filter(None, (run.run.program_failure for run in runs)), None) for runs in (old, new)]
    for title, before, after in _paired(columns_of(old), columns_of(new)):
        # A side that has other rows and none of this backend was not asked to run it.
        died = [
            bool(failure and (rows or not any(r.results for r in runs)))
            for failure, rows, runs in zip(failures, (before, after), (old, new), strict=True)
        ]
        if bool(before) != bool(after) and not any(died):
            side = "new" if before else "old"
            count = len(before or after)
            not_run.append(f"The {side} run has nothing of {title}, so {count} rows were not compared.")
        for case in sorted(before.keys() | after.keys()):
            sides = before.get(case), after.get(case)
            was, now = (side.row if side else None for side in sides)
            compared += was is not None and now is not None and (was.decided or now.decided)
            if kind := _with_the_program(was, now, died) or kind_of_change(was, now, waiving):
                told = f"missing: the program {failures[1]}" if kind == DIED else _outcome(kind, was, now)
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
        # What was right before tells more than what has gone from one fault to another.
        changes={kind: sorted(found, key=_was_faulty) for kind, found in changes.items() if found},
        versions=[(name, was, now) for name, was, now in versions if was != now],
        compared=compared,
        warnings=warnings,
        whole=not _gaps(new) and not missing_shards(new),
        not_run=not_run,
        causes={name: cause for run in (*old, *new) for name, cause in run.causes.items()},
    )


def regression(old: Row, new: Row, waiving: bool = False) -> Change | None:
    if (kind := kind_of_change(old, new, waiving)) not in REGRESSIONS:
        return None
    return Change(new.case, new.backend, _told(old), _outcome(kind, old, new))


def _outcome(kind: str | None, old: Row | None, new: Row | None) -> str:
    if old and new and kind == UNDECIDED:
        sample, reason = next(iter(lost_samples(old, new).items()))
        return f"undecided on {sample}: {reason}"
    if old and new and kind == UNSETTLED:
        finding = _unsettled(old, new)[0]
        now = new.undecided[finding.sample]
        others = ", and right on the others" * (new.status == "pass")
        return f"undecided on {finding.sample}{others}. Before, {finding.message}. Now, {now}"
    worse = fresh_findings(old, new) if old and new else []
    return f"{worse[0].status}: {worse[0].message}" if worse else _told(new)


def _was_faulty(change: Change) -> bool:
    return not (change.old and _was_of_use(change.old.row))


def kind_of_change(old: Row | None, new: Row | None, waiving: bool = False) -> str | None:
    if old is None or new is None:
        return ONLY_NEW if old is None else ONLY_OLD
    worse = fresh_findings(old, new)
    if not all(waiving and finding.accepted for finding in worse):
        return BROKE
    if new.status == "unsupported" and _was_of_use(old):
        return LOST
    if lost_samples(old, new):
        return UNDECIDED
    if worse or _unsettled(old, new):
        return WAIVED if worse else UNSETTLED
    if new.status == "pass" and old.status == "unsupported":
        return GAINED
    if new.status == "pass" and old.diverges:
        return FIXED
    return OTHER if old.status != new.status or _failures(old) != _failures(new) else None


def _was_of_use(row: Row) -> bool:
    """On some sample it was right, but perhaps for its dtype or its last digits. Else a refusal is a gain."""
    if not row.diverges:
        return row.status == "pass"
    grossly_wrong = {finding.sample for finding in _findings(row) if not _is_slight(finding)}
    return bool(row.samples_passed or {finding.sample for finding in _findings(row)} - grossly_wrong)


def _is_slight(finding: Finding) -> bool:
    is_close = finding.error is not None and finding.error < _SMALL_ERROR and not finding.not_finite
    return finding.status == "wrong_dtype" or (finding.status == "wrong_value" and is_close)


def _with_the_program(old: Row | None, new: Row | None, died: Sequence[bool]) -> str | None:
    """A row that one side lacks because its program died before it."""
    if old and not new and died[1] and (old.status == "pass" or old.samples_passed):
        return DIED
    return BROKE if new and not old and died[0] and any(map(_is_grave, new.findings)) else None


def _failures(row: Row) -> set[tuple[object, ...]]:
    """What tells one failure from another. Undefined behaviour differs from run to run."""
    return {
        (f.known,) if f.undefined else (f.sample, f.status, f.result, f.answer or _first_line(f))
        for f in _findings(row)
    }


def _first_line(finding: Finding) -> str:
    """Less the counts of a statistical test, and the last words of a process."""
    return "" if finding.status in ("wrong_value", "crash", "timeout") else finding.message.partition("\n")[0]


def _is_grave(finding: Finding) -> bool:
    return finding.is_silent or finding.status in ("crash", "timeout")


def lost_samples(old: Row, new: Row) -> dict[str, str]:
    """The samples that had a verdict and now have none, with the reasons."""
    if not old.decided or (new.undecided and any(f.sample == COMPILING for f in _findings(old))):
        return {}
    wrong = {finding.sample for finding in _unsettled(old, new)}
    undecided = {
        name: why for name, why in new.open_samples.items() if _had_verdict(old, name) and name not in wrong
    }
    return new.lost_stability(old.stabilised) | undecided


def _unsettled(old: Row, new: Row) -> list[Finding]:
    """A right fix may well leave a sample on which no judge has a say."""
    return [finding for finding in _findings(old) if finding.sample in new.undecided.keys() - _STAGES]


def _had_verdict(row: Row, sample: str) -> bool:
    return sample not in row.undecided and _existed(row, sample)


def _existed(row: Row, sample: str) -> bool:
    names = _sample_names(row)
    return not names or sample in names | _STAGES


def _sample_names(row: Row) -> set[str]:
    """Empty if they are not known. An older row names only those that did not pass, which may be all."""
    named = {finding.sample for finding in row.findings} | row.undecided.keys()
    names_all = row.diverges and not row.samples_passed and 0 < row.samples <= len(named - _STAGES)
    return set(row.sample_names) or (named if names_all else set())


def fresh_findings(old: Row, new: Row) -> list[Finding]:
    """What is worse than before. Wrong numbers and crashes are, whatever came before them but the same."""
    earlier = _findings(old)

    def is_worse(finding: Finding) -> bool:
        if any(finding.undefined and was.known == finding.known for was in earlier):
            return False
        before = [was for was in earlier if was.sample in (finding.sample, COMPILING)]
        if any(
            _is_no_worse(was, finding) or (was.sample, was.status) == (COMPILING, finding.status)
            for was in before
        ):
            return False
        if _is_grave(finding):
            return _existed(old, finding.sample) and not any(_is_as_grave(was, finding) for was in before)
        hidden = any(was.sample == COMPILING or _hid(was, finding) for was in before)
        return old.status != "inconclusive" and not hidden and _had_verdict(old, finding.sample)

    return list(filter(is_worse, _findings(new)))


def _is_as_grave(old: Finding, new: Finding) -> bool:
    """A wrong shape that becomes a wrong value was silently wrong already. A crash may become a hang."""
    return _hid(old, new) and (old.is_silent if new.is_silent else old.status == "crash")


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
    return ["The run is incomplete."] * incomplete + [
        f"Mistake in a case: {m}" for run in runs for m in run.mistakes
    ]
