"""Gathers what the judges find about one variable, and makes a row of it."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from conformance._model.errors import first_line
from conformance._model.finding import Finding
from conformance._model.row import Row
from conformance._model.status import REFERENCE, Purpose, Role
from conformance._model.variables import Aspect, Curve, Judged, Standard

_ROLES: dict[Aspect, Role] = {"density": "log-density", "draws": "draws"}


@dataclass
class Assessment:
    name: str
    distribution: str
    aspect: Aspect
    standards: dict[Standard, None] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    undecided: dict[str, str] = field(default_factory=dict)
    samples: dict[str, None] = field(default_factory=dict)
    notes: dict[str, None] = field(default_factory=dict)
    # The largest error that passed, and where.
    error: float | None = None
    point: str = ""
    curve: Curve | None = None

    @property
    def title(self) -> str:
        return f"{self.name} ~ {self.distribution}"

    def confirm(self, sample: str, standard: Standard, error: float | None = None, point: str = "") -> None:
        self.samples[sample] = self.standards[standard] = None
        if error is not None and not self.findings and (self.error is None or error > self.error):
            self.error, self.point = error, point

    def convict(self, sample: str, standard: Standard, message: str, **details: Any) -> None:
        self.samples[sample] = self.standards[standard] = None
        self.findings.append(Finding(sample, "wrong_value", message, judge=standard, result=0, **details))

    def leave_open(self, sample: str, reason: str) -> None:
        self.samples[sample], self.undecided[sample] = None, reason

    def note(self, text: str) -> None:
        self.notes[text] = None

    def take_formula_on_trust(self, reason: str = "") -> None:
        """No judge applies, which is no failure."""
        whose = "your own" if self.distribution in ("CustomDist", "Potential") else "its package's own"
        self.note(f"It is {whose} formula{f', and {reason}' * bool(reason)}.")

    @contextlib.contextmanager
    def judging(self, sample: str) -> Iterator[None]:
        """A judge that fails has shown nothing, and the sample cannot pass."""
        try:
            yield
        except Exception as error:
            self.leave_open(sample, f"it could not be judged: {first_line(error)}")

    def row(self, line: str, purpose: Purpose | None) -> Row:
        role = _ROLES.get(self.aspect) if self.samples else None
        failing = {finding.sample for finding in self.findings}
        passed = len(self.samples.keys() - failing - self.undecided.keys())
        reason = next(iter(self.undecided.values()), "")
        findings = sorted(self.findings, key=severity, reverse=True)
        return Row(
            f"{line}:{self.name}" + f":{self.aspect}" * (self.aspect != "density"),
            REFERENCE,
            "wrong_value" if findings else "pass" if passed else "inconclusive",
            matched_by_signature=True,
            for_all_backends=True,
            roles=[role] if role else [],
            line=line,
            purpose=purpose,
            judged=Judged(self.name, self.distribution, self.aspect, self.error, self.point, self.curve),
            message=findings[0].message if findings else reason or next(iter(self.notes), "") * (not passed),
            findings=findings,
            judges=list(self.standards),
            undecided=self.undecided,
            unverified={role: reason} if role and reason else {},
            samples=len(self.samples),
            samples_passed=passed,
            sample_names=list(self.samples),
            variables=[self.title] * bool(findings),
            notes=list(self.notes),
        )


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
