"""What results keep of the judgement of a model's variable. A field added here needs a default."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

# PyMC's functions of these names.
FunctionName = Literal["logp", "logcdf", "logccdf", "icdf"]
# `density` is a variable's term with its transform. `total` is no variable's: it is a sum of terms.
Aspect = Literal["density", "draws", "total", FunctionName]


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


class Judged(Struct, frozen=True):
    name: str
    distribution: str
    aspect: Aspect
    # The largest error that passed; and on the natural scale the point of that, or of the worst finding.
    error: float | None = None
    point: str = ""
    curve: Curve | None = None
    gradient_faults: list[GradientFault] = []

    @property
    def title(self) -> str:
        return f"{self.name} ~ {self.distribution}" if self.distribution else self.name

    def merged_with(self, other: "Judged") -> "Judged":
        return replace(self, gradient_faults=self.gradient_faults + other.gradient_faults)
