"""What results keep of the judgement of a model's variable. A field added here needs a default."""

from enum import StrEnum
from typing import Literal

from msgspec import Struct

# PyMC's functions of these names.
FunctionName = Literal["logp", "logcdf", "logccdf", "icdf"]
# `density` is a variable's term with its transform.
Aspect = Literal["density", "draws", FunctionName]


class Standard(StrEnum):
    """What a variable is held to."""

    LAW = "the textbook law"
    JACOBIAN = "a numerical Jacobian"
    PARAMETERS = "its parameters as written"
    INTEGRAL = "its integral"
    OWN_DRAWS = "its own draws"
    OWN_DENSITY = "its own density"


class Curve(Struct, frozen=True):
    """One term along a line through the point where it is most wrong. None is a value that is not finite."""

    term: str
    # The free variable that moves most along the line, and its values on the natural scale.
    along: str
    positions: list[float]
    got: list[float | None]
    right: list[float | None]


class Judged(Struct, frozen=True):
    name: str
    distribution: str
    aspect: Aspect
    # The largest error that passed; and on the natural scale the point of that, or of the worst finding.
    error: float | None = None
    point: str = ""
    curve: Curve | None = None


class Blame(Struct, frozen=True):
    """A variable that spoils the log-density or its gradient at one sample, on any backend."""

    variable: str
    imitated_by: list[str]
    only_gradient: bool = False
    # It accounts only for a result that is NaN or infinite.
    only_not_finite: bool = False
