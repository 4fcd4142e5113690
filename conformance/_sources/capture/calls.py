"""The recorded calls of a program's functions. Any of its processes adds some, and they outlive a crash."""

import hashlib
import io
import pickle
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from conformance._data.files import write_whole
from conformance._data.graph import Graph, Sample
from conformance._data.observation import Compiled
from conformance._execution.processes.spool import Spool
from conformance._sources.capture.records import CapturedCall, CapturedFunction, Occasion, Returned

_LARGE_BYTES = 2**16
# Each sample of a random graph is drawn many times: so many ordinary calls, and so many that went wrong.
_CALLS_OF_RANDOM, _ODD_CALLS_OF_RANDOM = 3, 2
_PASSED_ON = ("settings", "only_on", "roles", "variables", "of_log_density")


class Calls:
    def __init__(self, folder: Path) -> None:
        self._folder, self._arrays = folder / "calls", _Arrays(folder / "arrays")

    def of(self, key: int, occasion: Occasion | None) -> Spool[CapturedCall | Returned]:
        return _CallSpool(self._folder / str(occasion.key if occasion else 0) / str(key), self._arrays)

    def keys(self, occasion: Occasion | None) -> list[int]:
        """Of the functions that have any, in the order in which they were made."""
        folder = self._folder / str(occasion.key if occasion else 0)
        return sorted(int(path.name) for path in folder.glob("*"))

    def samples(self, key: int, occasion: Occasion | None, count: int = 0) -> tuple[list[Sample], list[str]]:
        """With the names of those that never returned. `count` is that of all the function's calls.

        A call also stands in for those that followed it and were not recorded.
        """
        entries, names = list(self.of(key, occasion)), Counter[str]()
        calls = [entry for entry in entries if isinstance(entry, CapturedCall)]
        numbers = sorted({call.number for call in calls} | {count + 1})
        samples = {}
        for call in calls:
            # Each process counts its own calls.
            names[name := call.sample.name] += 1
            following = next((n for n in numbers if n > call.number > 0), call.number)
            samples[call.token] = replace(
                call.sample,
                name=name if names[name] == 1 else f"{name}#{names[name]}",
                calls=max(call.sample.calls, following - call.number),
            )
        for entry in (entry for entry in entries if isinstance(entry, Returned)):
            if first := samples[entry.token].returned:
                first.repeats[entry.number] = entry.outcome.values
            else:
                samples[entry.token] = replace(samples[entry.token], returned=entry.outcome)
        lost = [
            samples[call.token].name for call in calls if call.number and not samples[call.token].returned
        ]
        return list(samples.values()), lost


def graph_of(
    function: CapturedFunction,
    occasion: Occasion | None,
    samples: Sequence[Sample],
    compiled: Compiled | None,
) -> Graph:
    return Graph.without_case(
        function.place(occasion),
        function.recipe,
        thinned(samples) if "draws" in function.roles else samples,
        own_backend=function.backend,
        compiled=compiled,
        line=occasion.line if occasion else function.line,
        purpose=occasion.purpose if occasion else None,
        in_suite=bool(function.test),
        **{name: getattr(function, name) for name in _PASSED_ON},
    )


def thinned(samples: Sequence[Sample]) -> list[Sample]:
    """Of a random function."""
    spread = np.linspace(0, len(samples) - 1, min(len(samples), _CALLS_OF_RANDOM)).astype(int)
    return [samples[n] for n in sorted({*spread, *list(_odd(samples))[:_ODD_CALLS_OF_RANDOM]})]


def _odd(samples: Sequence[Sample]) -> Iterator[int]:
    return (n for n, sample in enumerate(samples) if sample.returned and not sample.returned.is_finite)


class _Arrays:
    """A large array is stored once, however many calls get it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._loaded: WeakValueDictionary[str, np.ndarray] = WeakValueDictionary()

    def put(self, thing: Any) -> str | None:
        if type(thing) is not np.ndarray or thing.nbytes < _LARGE_BYTES or thing.dtype.hasobject:
            return None
        name = hashlib.sha1(content := pickle.dumps(thing), usedforsecurity=False).hexdigest()
        if not (self._folder / name).exists():
            write_whole(self._folder / name, content)
        return name

    def get(self, name: str) -> np.ndarray:
        if (array := self._loaded.get(name)) is None:
            array = self._loaded[name] = pickle.loads((self._folder / name).read_bytes())
        return array


class _CallSpool(Spool[CapturedCall | Returned]):
    def __init__(self, folder: Path, arrays: _Arrays) -> None:
        super().__init__(folder)
        self._pickler = type("Pickler", (pickle.Pickler,), {"persistent_id": staticmethod(arrays.put)})
        self._unpickler = type(
            "Unpickler", (pickle.Unpickler,), {"persistent_load": staticmethod(arrays.get)}
        )

    def _dumped(self, entry: CapturedCall | Returned) -> bytes:
        self._pickler(content := io.BytesIO()).dump(entry)
        return content.getvalue()

    def _loaded(self, content: bytes) -> CapturedCall | Returned:
        return self._unpickler(io.BytesIO(content)).load()
