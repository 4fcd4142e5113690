"""The ledger's TOML files. A field added here needs a default, so that stored ledgers keep opening."""

import re
import tomllib
from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import asdict, replace
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from conformance._data import answers
from conformance._data.causes import Cause, Fault, Fix, Harm, Reach
from conformance._data.errors import UsageError
from conformance._data.finding import COMPILING, REWRITING
from conformance._data.row import Row
from conformance._data.signatures import Signature
from conformance._data.status import Divergence

EVERY_SAMPLE = ANY_GRAPH = "*"
PYMC = "pymc"
Device = Literal["cpu", "gpu"]


def kind_of(device: str | None) -> Device:
    """Of a row's device. Metal is a GPU like any other: the platform tells it apart."""
    return "cpu" if device in ("cpu", None) else "gpu"


class Symptom(Struct, forbid_unknown_fields=True, omit_defaults=True):
    backends: Annotated[list[str], Meta(min_length=1)]
    # A list only where the entry is `undefined`.
    status: Divergence | list[Divergence]
    # A regular expression to be found in the message.
    message: str = ""
    # The largest relative error that it excuses.
    max_error: float | None = None
    # Signatures of reduced graphs, for rows of `check` and `fuzz`.
    reduced: list[str] = []
    # Graph id to sample names.
    covers: dict[str, list[str]] = {}
    # Narrows `reduced` to findings that turning off this rewrite cures.
    rewrite: str = ""
    # Graph id to sample name to the wrong answers that it excuses there, and no others.
    answers: dict[str, dict[str, list[str]]] = {}
    # A function that computes what the fault does. Without `answers`, it must give the backend's answer.
    imitation: str = ""
    # Written by `update`: the environments in which these backends showed the cause.
    environments: list[str] = []

    def __post_init__(self) -> None:
        if not (self.covers or self.reduced or self.imitation):
            raise ValueError("a symptom needs `covers`, `reduced` or `imitation`")
        if ANY_GRAPH in self.reduced and not self.message:
            raise ValueError('`reduced = ["*"]` needs a `message` that tells the cause')
        for text in self.reduced:
            if Signature.parse(text).is_pattern and not (
                self.message or self.max_error or self.rewrite or self.imitation
            ):
                raise ValueError(f"{text!r} needs a `message`, `max_error` or `rewrite` that tells the cause")
        for answer in (a for samples in self.answers.values() for listed in samples.values() for a in listed):
            try:
                answers.parse(answer)
            except ValueError:
                raise ValueError(f"{answer!r} is not an answer as `draft` writes them") from None
        try:
            re.compile(self.message)
        except re.error as error:
            raise ValueError(f"`message` is not a regular expression: {error}") from error

    @property
    def statuses(self) -> list[Divergence]:
        return self.status if isinstance(self.status, list) else [self.status]


class Entry(Struct, forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    id: Annotated[str, Meta(pattern=r"^[\w.-]+$")]
    title: str = ""
    # Without one, this adds to the entry of the same id in another file.
    cause: str = ""
    # Each as `path/in/repository.py::function`.
    where: list[Annotated[str, Meta(pattern=r"^[^:]+::.+$")]] = []
    harm: Harm | None = None
    reach: Reach | None = None
    fault: Fault | None = None
    library: str = ""
    # It lies in the graph as it is built or rewritten, whichever backends the catalog shows it on.
    every_backend: bool = False
    met_by: str = ""
    workaround: str = ""
    upstream: str | None = None
    # When the upstream issues were last searched for it.
    searched: date | None = None
    pytensor: str = ""
    platforms: list[str] = []
    devices: list[Device] = []
    # A package that its script imports.
    needs: str = ""
    undefined: bool = False
    # Written by `update`: the releases on which a run showed it, and by backend those on which it was gone.
    seen_on: list[str] = []
    gone_on: dict[str, list[str]] = {}
    symptom: list[Symptom] = []

    def __post_init__(self) -> None:
        for release in (*self.seen_on, *(one for listed in self.gone_on.values() for one in listed)):
            Version(release)
        if (
            self.cause
            and not self.undefined
            and any(isinstance(symptom.status, list) for symptom in self.symptom)
        ):
            raise ValueError(f"{self.id} allows several statuses, which needs `undefined = true`")
        if self.fault == "library" and not self.library:
            raise ValueError(f"{self.id} is the fault of another library: name it in `library`")
        SpecifierSet(self.pytensor)

    @property
    def backends(self) -> list[str]:
        return list(dict.fromkeys(name for symptom in self.symptom for name in symptom.backends))

    def samples_in(self, row: Row) -> set[str]:
        return {
            name for s in self.symptom if row.backend in s.backends for name in s.covers.get(row.case, ())
        }

    def is_judged_in(self, row: Row) -> bool:
        """Whether one of the samples that it lists has a verdict there."""
        judged = {*row.sample_names} - row.undecided.keys()
        return bool(self.samples_in(row) & {*judged, EVERY_SAMPLE, COMPILING, REWRITING})

    def covered(self, backend: str) -> set[str]:
        """The ids of the graphs that show it on this backend."""
        return {graph for symptom in self.symptom if backend in symptom.backends for graph in symptom.covers}

    def holds_on(self, device: str | None) -> bool:
        """A row has no device if its process died while compiling."""
        return not self.devices or device is None or kind_of(device) in self.devices

    def environments(self, backend: str) -> set[str]:
        return {
            name for symptom in self.symptom if backend in symptom.backends for name in symptom.environments
        }

    def is_gone(self, backend: str, release: Version | None) -> bool:
        """Whether the last word on it, up to this release, is that it was gone. None is the newest."""
        gone, seen = (
            [one for one in map(Version, listed) if release is None or one <= Version(release.base_version)]
            for listed in (self.gone_on.get(backend, ()), self.seen_on)
        )
        return bool(gone) and max(gone) >= max(seen, default=max(gone))

    @property
    def fixed_on(self) -> str | None:
        """The release from which it is gone on every backend that has a graph to show it."""
        backends = [name for name in self.backends if self.covered(name)]
        if not backends or not all(self.is_gone(name, None) for name in backends):
            return None
        return max((release for name in backends for release in self.gone_on[name]), key=Version)

    def overlaid(self, other: "Entry") -> "Entry":
        """With the symptoms and releases of `other` added, and any other field that it sets."""
        gone_on = {
            name: [*self.gone_on.get(name, ()), *other.gone_on.get(name, ())]
            for name in self.gone_on | other.gone_on
        }
        given = {name: value for name, value in asdict(other).items() if value}
        added = {
            "symptom": self.symptom + other.symptom,
            "seen_on": self.seen_on + other.seen_on,
            "gone_on": gone_on,
        }
        whole = replace(self, **given | added)
        whole.__post_init__()
        return whole

    def as_cause(self) -> Cause:
        return Cause(**{name: getattr(self, name) for name in Cause.__struct_fields__})


class Support(Struct, forbid_unknown_fields=True):
    """The versions that a backend's entries are pinned to, and the catalog graphs that it declines there."""

    backend: str
    platform: str
    tier: Literal["quick", "full"]
    packages: dict[str, str]
    declines: list[str] = []
    # More of those, under the Op that was declined. Reading adds them to `declines`.
    declined_for: dict[str, list[str]] = {}
    # Graph id to the samples that had no verdict; all others had one. Absent where that was not recorded.
    undecided: dict[str, list[str]] | None = None
    # Graph id to the results, as `sample:result`, that only a rewrite kept accurate.
    stabilised: dict[str, list[str]] = {}
    # Reading moves these to the file's own `subjects`.
    subjects: dict[str, list[str]] = {}
    # Absent where that was not recorded; the pin then holds on any device.
    device: Device | None = None
    # The release that ran PyMC's distributions. Without one, the pin says nothing of those graphs.
    pymc: str | None = None
    # As in a run's environment. Empty where that was not recorded.
    compiler: str = ""
    blas: str = ""
    # The graphs that it speaks of, where those are not its whole tier. Others go by the next nearest pin.
    only: list[str] | None = None
    # The Ops that reached the backend's own code in a graph about them, and those that it ran in Python.
    reached: list[str] = []
    in_python: list[str] = []
    # The generation of the catalog's samples that it has met. By default, that of its file.
    samples: int | None = None

    @property
    def environment(self) -> str:
        return " ".join(filter(None, (self.platform, self.compiler, self.blas)))

    def __post_init__(self) -> None:
        for version in [*self.packages.values(), *filter(None, [self.pymc])]:
            Version(version)
        self.declines = sorted({*self.declines}.union(*self.declined_for.values()))


class LedgerFile(Struct, forbid_unknown_fields=True):
    format: Literal[1] = 1
    known: list[Entry] = []
    fix: list[Fix] = []
    support: list[Support] = []
    # Graph id to the Ops that it is about, for `coverage`, and for `--op` to find one that cannot be built.
    subjects: dict[str, list[str]] = {}
    # The PyTensor releases on which the entries' scripts were run to find their ranges.
    tried: list[str] = []
    # Written by `update`: the generation of the catalog's samples that its entries have met.
    samples: int | None = None

    def __post_init__(self) -> None:
        for release in self.tried:
            Version(release)
        for pin in self.support:
            self.subjects, pin.subjects = pin.subjects | self.subjects, {}
            pin.samples = (self.samples or 0) if pin.samples is None else pin.samples


class WholeLedger(LedgerFile):
    # Entry id to the file that holds it.
    homes: dict[str, Path] = {}
    # Entry id to the newest generation of samples that a file with a part of it has met.
    generations: dict[str, int] = {}

    def script_of(self, entry: Entry) -> Path | None:
        path = self.homes[entry.id].parent / "reproducers" / f"{entry.id}.py"
        return path if path.is_file() else None


def files_in(path: Path) -> list[Path]:
    return sorted(path.rglob("*.toml")) if path.is_dir() else [path]


def read_all(paths: Iterable[Path]) -> WholeLedger:
    """Each path lies over those before it."""
    whole, entries, seen = WholeLedger(), dict[str, Entry](), set[Path]()
    for path in paths:
        parts = {file: read_file(file) for file in files_in(path) if file.resolve() not in seen}
        seen |= {file.resolve() for file in parts}
        listed = [(file, entry) for file, part in parts.items() for entry in part.known]
        for file, entry in sorted(listed, key=lambda pair: not pair[1].cause.strip()):
            if entry.id not in entries and entry.cause.strip():
                entries[entry.id], whole.homes[entry.id] = entry, file
            elif entry.id in entries:
                if entry.cause.strip() and whole.homes[entry.id] in parts:
                    raise UsageError(f"{file}: the id {entry.id} is already used in {whole.homes[entry.id]}")
                entries[entry.id] = _overlaid(entries[entry.id], entry, file)
            elif parts[file].samples is None:  # `update` may have written of a shipped cause that is left out
                raise UsageError(f"{file}: {entry.id} is an unfinished draft: write its `cause`")
            whole.generations[entry.id] = max(whole.generations.get(entry.id, 0), parts[file].samples or 0)
        for part in parts.values():
            whole.fix += part.fix
            whole.support += part.support
            whole.subjects |= part.subjects
            whole.tried += part.tried
    if bare := [name for name, entry in entries.items() if not entry.symptom]:
        raise UsageError(f"{whole.homes[bare[0]]}: {bare[0]} has no symptom")
    if taken := [fix.id for fix in whole.fix if fix.id in entries]:
        raise UsageError(f"{whole.homes[taken[0]]}: the id {taken[0]} is also that of a fix")
    whole.known = list(entries.values())
    return whole


def _overlaid(entry: Entry, other: Entry, file: Path) -> Entry:
    try:
        return entry.overlaid(other)
    except ValueError as error:
        raise UsageError(f"{file}: {error}") from error


def read_file(path: Path) -> LedgerFile:
    try:
        text = path.read_text(encoding="utf-8-sig")
        return msgspec.convert(tomllib.loads(text), LedgerFile)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from error
    except RecursionError:
        raise UsageError(f"{path}:1: it is nested too deeply") from None
    except UnicodeError as error:
        raise UsageError(f"{path}:1: not UTF-8 text; save it as UTF-8") from error
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"at line (\d+)", str(error))
        raise UsageError(f"{path}:{line[1] if line else len(text.splitlines())}: {error}") from error
    except msgspec.ValidationError as error:
        raise UsageError(f"{path}:{_line_of(str(error), text)}: {error}") from error


def _line_of(complaint: str, text: str) -> int:
    """Follows a path such as `$.known[2].symptom[0].status` through the file's lines."""
    position = 0
    unknown = re.findall(r"unknown field `(.*?)`", complaint)
    steps = re.findall(r"\.(\w+)(?:\[(\d+)\])?", complaint.partition("`$")[2]) + [
        (key, "") for key in unknown
    ]
    for key, index in steps:
        name = re.escape(key)
        pattern = re.compile(rf"^[ \t]*(\[+\s*(\w+\.)*{name}\s*\]|{name}\s*=)", re.MULTILINE)
        places = [match.start() for match in pattern.finditer(text, position)]
        if places:
            position = places[
                min(int(index or 0), len(places) - 1) if text[places[0] :].lstrip()[0] == "[" else 0
            ]
    return text.count("\n", 0, position) + 1
