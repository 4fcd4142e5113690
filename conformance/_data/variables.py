"""What results keep of the judgement of a model's variable. A field added here needs a default."""

import math
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from conformance._data.wording import counted

# PyMC's functions of these names.
FunctionName = Literal["logp", "logcdf", "logccdf", "icdf"]
# `density` is a variable's term with its transform. `total` is no variable's: it is a sum of terms.
# Nor is `result`, which is about what PyMC returned.
Aspect = Literal["density", "draws", "total", "result", "helper", FunctionName]


class Curve(Struct, frozen=True):
    """One term along a line through the point where it is most wrong. None is a value that is not finite."""

    term: str
    # The free variable that moves most along the line, and its values on the natural scale.
    along: str
    positions: list[float]
    got: list[float | None]
    right: list[float | None]


class GradientFault(Struct, frozen=True):
    """At one sample, a variable meets the condition of a known fault that spoils only the gradient."""

    sample: str
    imitation: str
    # It accounts only for a result that is NaN or infinite.
    only_not_finite: bool


class Convergence(Struct, frozen=True):
    """Of a fit's chains, in the elements that mix worst."""

    divergences: int
    # None where a chain is too short, or does not move.
    r_hat: float | None
    effective_size: int
    chains: int

    def __str__(self) -> str:
        r_hat = "no R-hat" if self.r_hat is None else f"R-hat up to {self.r_hat:.2f}"
        size = f"effective sample size from {self.effective_size}"
        return f"{counted(self.divergences, 'divergence')}, {r_hat}, {size}"

    @property
    def allows_a_test(self) -> bool:
        return not self.divergences and (self.r_hat or math.inf) < 1.1 and self.effective_size >= 100

    @property
    def problem(self) -> str:
        """By the limits past which PyMC warns."""
        if self.divergences:
            return "the sampler diverged"
        if (self.r_hat or math.inf) > 1.01:
            return "the chains have not converged"
        return "the chains are too short" * (self.effective_size < 100 * max(self.chains, 2))

    def worse(self, other: "Convergence") -> "Convergence":
        r_hat = self.r_hat and other.r_hat and max(self.r_hat, other.r_hat)
        size = min(self.effective_size, other.effective_size)
        return Convergence(self.divergences + other.divergences, r_hat, size, self.chains)


class Edit(Struct, frozen=True):
    """A way round a known fault, as a change to the program."""

    line: str
    old: str
    new: str


class Judged(Struct, frozen=True):
    name: str
    distribution: str
    aspect: Aspect
    # The largest error that passed; and on the natural scale the point of that, or of the worst finding.
    error: float | None = None
    point: str = ""
    curve: Curve | None = None
    gradient_faults: list[GradientFault] = []
    edit: Edit | None = None
    # Of a sampler's row. Why its draws were not judged, if they were not.
    convergence: Convergence | None = None
    not_judged: str = ""

    @property
    def title(self) -> str:
        return f"{self.name} ~ {self.distribution}" if self.distribution else self.name

    def merged_with(self, other: "Judged") -> "Judged":
        one, another = self.convergence, other.convergence
        return replace(
            self,
            gradient_faults=self.gradient_faults + other.gradient_faults,
            edit=self.edit or other.edit,
            convergence=one.worse(another) if one and another else one or another,
            not_judged=self.not_judged or other.not_judged,
        )
