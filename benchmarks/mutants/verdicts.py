"""What became of each mutant of a seed. It is saved after each, so that a run can be resumed."""

import enum
from pathlib import Path

import msgspec

from conformance._data.errors import UsageError
from conformance._data.files import write_whole


class Fate(enum.Enum):
    CAUGHT = "caught"
    SURVIVED = "survived"
    NOT_REACHED = "not reached"
    OUT_OF_TIME = "out of time"
    BREAKS_IMPORT = "breaks the import"


class Verdict(msgspec.Struct, frozen=True):
    fate: Fate
    detail: str
    core_seconds: float = 0.0
    # Of the graph that caught it, in the catalog's order.
    place: int | None = None


class Record(msgspec.Struct):
    """Verdicts are by the mutant's number, from 1."""

    # A digest of its source.
    pytensor: str
    keyword: str | None = None
    # Digests of the harness with its catalog.
    catalogs: dict[int, str] = {}
    ours: dict[int, Verdict] = {}
    theirs: dict[int, Verdict] = {}

    @classmethod
    def read(cls, path: Path, pytensor: str, keyword: str | None) -> "Record":
        if not path.exists():
            return cls(pytensor, keyword)
        try:
            record = msgspec.json.decode(path.read_bytes(), type=cls)
        except msgspec.DecodeError as error:
            raise UsageError(f"{path} is damaged: {error}") from error
        if (record.pytensor, record.keyword) != (pytensor, keyword):
            raise UsageError(f"{path} is of another PyTensor, or another -k: give another --out")
        return record

    def write(self, path: Path) -> None:
        write_whole(path, msgspec.json.format(msgspec.json.encode(self)))
