"""What results keep of a ledger entry, and how causes rank. A field added here needs a default."""

from collections.abc import Mapping
from datetime import date
from typing import Literal

from msgspec import Struct

Harm = Literal["wrong", "error", "edge", "dtype", "limit"]
Reach = Literal["model", "code", "unusual"]
Fault = Literal["pytensor", "library", "design"]

# What `pytensor.function` compiles for when it is given no mode, from PyTensor 3.0 on.
DEFAULT_BACKEND = "numba"
# Worst first.
HARMS: dict[Harm | None, str] = {
    "wrong": "Silently wrong on ordinary float64 input",
    "error": "Raises or crashes on valid input",
    "edge": "Silently wrong only at special values, in the last digits, or on invalid input",
    "dtype": "Needs other dtypes than float64, or changes only the dtype",
    "limit": "Documented limits",
    None: "Not classified",
}
# What a cause counts for when fixes are ranked: the product of these two.
_WEIGHT_OF_HARM: dict[Harm | None, int] = {"wrong": 8, "error": 4, "edge": 2, "dtype": 2}
_WEIGHT_OF_REACH: dict[Reach | None, int] = {"model": 4, "code": 2}
# Who meets it, the most users first.
REACHES: dict[Reach | None, str] = {
    "model": "A stock PyMC model, on ordinary data",
    "code": "Ordinary PyTensor code",
    None: "",
    "unusual": "An unusual spelling or input",
}


class Cause(Struct, frozen=True, omit_defaults=True):
    """docs/ledger.md describes the fields. In the texts, backticks mark code."""

    cause: str
    upstream: str | None = None
    searched: date | None = None
    title: str = ""
    harm: Harm | None = None
    fault: Fault | None = None
    library: str = ""
    met_by: str = ""
    workaround: str = ""
    where: list[str] = []
    backends: list[str] = []
    every_backend: bool = False
    pytensor: str = ""
    platforms: list[str] = []
    devices: list[str] = []
    needs: str = ""
    reach: Reach | None = None

    @property
    def project(self) -> str:
        """The one that would have to fix it."""
        return self.library or "PyTensor"

    @property
    def weight(self) -> int:
        return _WEIGHT_OF_HARM.get(self.harm, 1) * _WEIGHT_OF_REACH.get(self.reach, 1)

    def strikes(self, backend: str) -> bool:
        return self.every_backend or backend in self.backends


class Fix(Struct, frozen=True, forbid_unknown_fields=True):
    """One change to PyTensor that removes several causes."""

    id: str
    title: str
    change: str
    where: list[str]
    causes: list[str]


class Shown(Struct, frozen=True):
    """What a cause's script printed, how it ended, and on which versions."""

    output: str
    ending: str
    versions: list[str]


class Verification(Struct, frozen=True):
    """What `run --cause` found out about one cause."""

    id: str
    outcome: Literal["fixed", "not_fixed", "undecided"]
    reason: str


def ranked(causes: Mapping[str, Cause]) -> list[tuple[str, Cause]]:
    """By harm and by reach; then the default backend's, those of more backends, and PyTensor's own."""

    def rank(name: str) -> tuple[int, int, bool, bool, int, bool, str]:
        cause = causes[name]
        return (
            list(HARMS).index(cause.harm),
            list(REACHES).index(cause.reach),
            not cause.strikes(DEFAULT_BACKEND),
            not cause.every_backend,
            # The plain C linker shares the reference's code, and few use it.
            -len(set(cause.backends) - {"c"}),
            cause.fault != "pytensor",
            name,
        )

    return [(name, causes[name]) for name in sorted(causes, key=rank)]
