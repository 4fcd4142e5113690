"""What a watched program reports. Imports no PyTensor, which the program must be the first to import."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class CapturedFunction:
    name: str
    # A recipe, or why there is none.
    recipe: Any
    # PyTensor's settings when it was compiled, where they are not the defaults.
    settings: dict[str, str]


@dataclass(frozen=True)
class CapturedCall:
    function: str
    sample: Any
    number: int


@dataclass(frozen=True)
class CallCount:
    """How often a function has been called so far."""

    function: str
    calls: int


@dataclass(frozen=True)
class Gap:
    """Something that the program did and that is not checked."""

    message: str


Record = CapturedFunction | CapturedCall | CallCount | Gap
