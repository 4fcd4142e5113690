"""Loads case files by path: the shipped catalog exactly as a user's own folder."""

import hashlib
import pickle
import shlex
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from packaging.version import Version

from conformance._data.errors import UsageError, first_line
from conformance._data.graph import Graph, Program, is_meant_for, runs_on
from conformance._data.locations import CATALOG
from conformance._execution.cache.fingerprint import version_of
from conformance._execution.cache.store import digest
from conformance._sources.catalog import order
from conformance._sources.catalog.case import DECLARED, Case
from conformance._sources.catalog.samples import samples_of
from conformance._sources.catalog.variants import with_those_for_all

_version_of = cache(version_of)
_MODULE_PREFIX = "_conformance_cases_"
_PYMC_OF_THE_CASES = Version("6.5")


@dataclass(frozen=True)
class _ByValue:
    function: Callable[[Any], Any]

    def __call__(self, result: Any) -> Any:
        return self.function(result)

    def __reduce__(self) -> tuple[Any, ...]:
        import cloudpickle

        # Or a function with a name would be looked up in a module that the reader has not loaded.
        if (module := getattr(self.function, "__module__", "")).startswith(_MODULE_PREFIX):
            cloudpickle.register_pickle_by_value(sys.modules[module])
        return _from_pickle, (cloudpickle.dumps(self.function),)


def _from_pickle(content: bytes) -> _ByValue:
    return _ByValue(pickle.loads(content))


@dataclass(frozen=True)
class CaseGraph:
    """One graph of a case file, by name. It is its own recipe."""

    path: Path
    case_name: str
    label: str

    @property
    def id(self) -> str:
        return f"{self.path.stem}.{self.case_name}[{self.label}]"

    @property
    def case(self) -> Case:
        return load_cases(self.path)[self.case_name]

    @property
    def is_declared_quick(self) -> bool:
        """A pin of the quick tier speaks of these graphs alone, since the head of the order changes."""
        return self.case.variants[self.label].quick

    @property
    def quick(self) -> bool:
        return self.is_declared_quick or self.id in order.quick_tier()

    def runs_on(self, backend: str) -> bool:
        return runs_on(backend, self.case.variants[self.label].only_on, self.case.topic)

    def is_meant_for(self, backends: Sequence[str]) -> bool:
        return is_meant_for(backends, self.case.variants[self.label].only_on)

    def build(self) -> Program:
        from conformance._sources.catalog.building import build

        return build(self.case, self.case.variants[self.label])

    def determined(self, result: Any) -> Any:
        """The case's own function, which as a lambda could not be pickled."""
        assert self.case.determined is not None
        return self.case.determined(result)

    def _portable_determined(self, shipped: bool) -> Callable[[Any], Any] | None:
        """The catalog's are pickled by value, so that judging by one does not import PyTensor."""
        if self.case.determined is None:
            return None
        return _ByValue(self.case.determined) if shipped else self.determined

    @property
    def why_not_run(self) -> str | None:
        from conformance._execution.graphs.releases import OLDEST, at_least

        if not at_least(self.case.since or OLDEST):
            return f"the case needs PyTensor {self.case.since} or later"
        if self.case.needs and not _version_of(self.case.needs):
            return f"the case needs the package {self.case.needs}, which is not installed"
        return None

    @property
    def content_key(self) -> str | None:
        """What the graph depends on besides PyTensor and this package, if it is the catalog's."""
        if not self.path.is_relative_to(CATALOG):
            return None  # a user's file may import anything
        return digest(self.path.read_bytes(), (self.case.needs and _version_of(self.case.needs)) or "")

    def graph(self) -> Graph:
        case, shipped = self.case, self.path.is_relative_to(CATALOG)
        variant = case.variants[self.label]
        where = [] if shipped else [str(self.path)]
        try:
            samples = samples_of(case, variant)
        except (ValueError, TypeError) as error:
            raise UsageError(f"{self.path}: no samples for {self.id}: {first_line(error)}") from error
        return Graph(
            id=self.id,
            recipe=self,
            samples=samples,
            rerun=shlex.join(["pytensor-conformance", "run", *where, "--id", self.id]),
            family=self.path.parent.name,
            source=case.source,
            not_run=self.why_not_run,
            determined=None if variant.gradient or variant.shapes else self._portable_determined(shipped),
            stable=case.stable,
            needs=case.needs,
            is_for_a_later_release=bool(case.topic)
            and Version(_version_of("pymc") or "0") < _PYMC_OF_THE_CASES,
            topic=case.topic,
            weighted=variant.derivative not in (None, "forward") and not case.topic,
            only_on=variant.only_on,
            tier=("quick" if self.is_declared_quick else "full") if shipped else None,
            content_key=self.content_key,
        )


def case_files(paths: Iterable[Path]) -> list[Path]:
    files: list[Path] = []
    for path in paths:
        if path.is_dir():
            files += sorted(file for file in path.rglob("*.py") if is_case_file(file.relative_to(path)))
        elif path.is_file() and path.suffix == ".py":
            files.append(path)
        else:
            raise UsageError(f"{path}: {'not a Python file' if path.exists() else 'no such file or folder'}")
    return list(dict.fromkeys(file.resolve() for file in files))


def is_case_file(relative: Path) -> bool:
    return relative.name != "conftest.py" and not any(part.startswith(("_", ".")) for part in relative.parts)


def graphs_in(files: Iterable[Path]) -> list[CaseGraph]:
    found: dict[str, CaseGraph] = {}
    for path in files:
        for case in load_cases(path).values():
            for label in case.variants:
                graph = CaseGraph(path, case.name, label)
                if (other := found.setdefault(graph.id, graph)) is not graph:
                    raise UsageError(f"{path} and {other.path} both define {graph.id}: rename one file")
    return list(found.values())


def cases_among(value: Any) -> Iterator[Case]:
    """A module holds cases by name, or in a list where a table makes them."""
    for member in value if isinstance(value, list) else [value]:
        if isinstance(member, Case):
            yield member


def load_cases(path: Path) -> dict[str, Case]:
    return _load(path)[0]


def mistakes_in(path: Path) -> list[str]:
    """The cases that a file declares and that would not run."""
    return _load(path)[1]


def _in_full(case: Case) -> Case:
    spelled_out = dict.fromkeys(name for values in case.samples.values() for name in values)
    return replace(case, variants=with_those_for_all(case.variants, spelled_out, case.without))


@cache
def _load(path: Path) -> tuple[dict[str, Case], list[str]]:
    earlier = len(DECLARED)
    module = ModuleType(_MODULE_PREFIX + hashlib.sha256(bytes(path)).hexdigest()[:12])
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    # Last, so that a case file can import its neighbours but `random.py` shadows nothing.
    if not path.is_relative_to(CATALOG) and str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    try:
        # Compiled from source each time: bytecode can outlive an edit made within the same second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
        ]
        line = lines[-1] if lines else getattr(error, "lineno", None)
        raise UsageError(f"{path}:{line or 1}: {first_line(error)}") from error
    cases: dict[str, Case] = {}
    for case in (case for value in vars(module).values() for case in cases_among(value)):
        cases.setdefault(case.name, case)
    lost = [
        case
        for case in DECLARED[earlier:]
        if cases.get(case.name) is not case and getattr(case.function, "__globals__", None) is vars(module)
    ]
    lost += [
        c for v in vars(module).values() for c in cases_among(v) if cases[c.name] is not c and c not in lost
    ]
    if path.is_relative_to(CATALOG):
        cases = {name: case if case.topic else _in_full(case) for name, case in cases.items()}
    return cases, [
        f"{path}:{case.function.__code__.co_firstlineno}: "
        + (
            f"two cases are called {case.name!r}"
            if case.name in cases
            else f"the case {case.name!r} is not collected: give it a name in the module, or put it in a list"
        )
        for case in lost
    ]
