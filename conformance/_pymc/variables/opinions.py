"""Gathers the judges' opinions of one variable. The table makes its row of them, as of any graph."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from msgspec.structs import replace

from conformance._data.errors import first_line
from conformance._data.finding import Finding
from conformance._data.graph import Graph, Sample
from conformance._data.observation import Compiled, DeclaredResult, Description, Observation, Outcome, Value
from conformance._data.opinion import Hearing, Judge, OnTheWhole, Opinion, Ruling
from conformance._data.row import Row
from conformance._data.status import REFERENCE, Purpose, Role
from conformance._data.variables import Aspect, Convergence, Curve, GradientFault, Judged
from conformance._judging.verdict.row import judge_row
from conformance._pymc.edits import Call, edit_of

_ROLES: dict[Aspect, Role] = {
    "density": "log-density",
    "total": "log-density",
    "helper": "log-density",
    "draws": "draws",
    "result": "draws",
}


@dataclass
class Opinions:
    name: str
    distribution: str
    aspect: Aspect
    # The backend that computed the numbers. Without one they are PyMC's formula, whatever runs it.
    backend: str | None = None
    hearings: dict[str, Hearing] = field(default_factory=dict)
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    notes: dict[str, None] = field(default_factory=dict)
    # By sample, for a reader: the point, and the largest error there.
    points: dict[str, str] = field(default_factory=dict)
    errors: dict[str, float] = field(default_factory=dict)
    curve: Curve | None = None
    gradient_faults: list[GradientFault] = field(default_factory=list)
    # The program's call that made the variable.
    call: Call | None = None
    convergence: Convergence | None = None
    not_judged: str = ""

    def hold(self, sample: str, got: np.ndarray, opinion: Opinion, point: str = "") -> None:
        """`got` is flat, and is held to the opinion element by element."""
        if not got.size:
            return self.confirm(sample, opinion.judge)
        self._hearing(sample).opinions[0] = [opinion]
        self.outcomes[sample], self.points[sample] = Outcome([Value(got)]), point
        errors = np.abs(got - opinion.band.value)
        self.errors[sample] = float(errors.max(initial=0, where=np.isfinite(errors)))

    def confirm(self, sample: str, judge: Judge) -> None:
        self._rule(sample, judge, Ruling(confirms=True))

    def convict(self, sample: str, judge: Judge, message: str, **details: Any) -> None:
        self._rule(sample, judge, Ruling(convicts=True, details={"message": message, **details}))

    def abstain(self, sample: str, judge: Judge, reason: str) -> None:
        self._rule(sample, judge, Ruling(reason=reason))

    def note(self, text: str) -> None:
        self.notes[text] = None

    def take_formula_on_trust(self, reason: str = "") -> None:
        """No judge applies, which is no failure."""
        whose = "your own" if self.distribution in ("CustomDist", "Potential") else "its package's own"
        self.note(f"It is {whose} formula, and {reason}." if reason else f"It is {whose} formula.")

    @contextlib.contextmanager
    def judging(self, sample: str) -> Iterator[None]:
        """A judge that fails has shown nothing, and the sample cannot pass."""
        try:
            yield
        except Exception as error:
            self.abstain(sample, Judge.LAW, f"it could not be judged: {first_line(error)}")

    def row(self, line: str, purpose: Purpose | None, role: Role | None = None) -> Row:
        role = (role or _ROLES.get(self.aspect)) if self.hearings else None
        judged = Judged(
            self.name,
            self.distribution,
            self.aspect,
            curve=self.curve,
            gradient_faults=self.gradient_faults,
            convergence=self.convergence,
            not_judged=self.not_judged,
        )
        name = self.name if self.aspect in ("density", "total", "result") else f"{self.name}:{self.aspect}"
        graph = Graph.without_case(
            f"{line}:{name}",
            None,  # type: ignore[arg-type]
            [Sample(name, ()) for name in self.hearings],
            roles=(role,) if role else (),
            variables=(judged.title,),
            own_backend=self.backend,
            only_on=None if self.backend else (),
            line=line,
            purpose=purpose,
        )
        description = Description(declared=[DeclaredResult(self.name, "float64", (None,))])
        seen = Observation(Compiled(), self.outcomes)
        row = judge_row(graph, self.backend or REFERENCE, description, self.hearings, seen)
        findings = sorted(row.findings, key=severity, reverse=True)
        passed = {name: error for name, error in self.errors.items() if name not in row.undecided}
        worst = findings[0].sample if findings else max(passed, key=passed.__getitem__, default="")
        faults = [
            *(name for f in findings for name in f.imitated_by),
            *(f.imitation for f in self.gradient_faults),
        ]
        message = row.message if self.hearings else next(iter(self.notes), self.not_judged)
        return replace(
            row,
            findings=findings,
            message=findings[0].message if findings else message,
            judged=replace(
                judged,
                error=None if findings else passed.get(worst),
                point=self.points.get(worst, ""),
                edit=edit_of(self.call, faults),
            ),
            notes=list(self.notes),
        )

    def _hearing(self, sample: str) -> Hearing:
        return self.hearings.setdefault(sample, Hearing())

    def _rule(self, sample: str, judge: Judge, ruling: Ruling) -> None:
        self._hearing(sample).on_the_whole.append(OnTheWhole(judge, ruling))


def severity(finding: Finding) -> tuple[bool, float]:
    return finding.not_finite, finding.gap or 0


def number(value: Any) -> str:
    return f"{float(value):.6g}"


def array(value: Any) -> str:
    flat = np.ravel(value)
    if not np.ndim(value):
        return number(value)
    return f"[{', '.join([*map(number, flat[:3]), *['...'] * (flat.size > 3)])}]"


def element(name: str, shape: tuple[int, ...], position: int) -> str:
    return f"{name}[{', '.join(map(str, np.unravel_index(position, shape)))}]" if shape else name
