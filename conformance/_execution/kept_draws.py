"""Draws of an earlier run, for a backend whose code is the same and whose first calls give the same values.

Draws are seeded, so the thousands of calls that follow would only repeat that run.
"""

import pickle
import site
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from conformance._data.graph import Program, Recipe, Sample
from conformance._data.observation import Draws, Value
from conformance._execution.adapters.adapter import Adapter
from conformance._execution.adapters.registry import STANDARD
from conformance._execution.cache import fingerprint
from conformance._execution.cache.store import Store, default_location, digest
from conformance._execution.graphs.ops import is_random

_CALLS_REPEATED = 100
_SETTINGS = ("OPENBLAS_", "MKL_", "NPY_", "NUMBA_", "JAX_", "XLA_", "MLX_", "TORCH")

Call = Callable[[int], list[Value]]


@dataclass(frozen=True)
class KeptDraws:
    store: Store
    # Digest of the graph, and of all the code that draws from it.
    scope: str

    @classmethod
    def of(cls, recipe: Recipe, program: Program, backend: Adapter) -> "KeptDraws | None":
        """None unless all of that code is the shipped catalog or an installed package."""
        if not (
            is_random(program.results)
            and recipe.content_key
            and backend.name in STANDARD
            and any(map(fingerprint.pytensor_folder().is_relative_to, map(Path, site.getsitepackages())))
            and fingerprint.of_loose_modules() == fingerprint.of_files([])
        ):
            return None
        code = fingerprint.of_pytensor(backend.name, (*backend.requires, *backend.also_records), _SETTINGS)
        scope = digest(
            repr(recipe), recipe.content_key, backend.name, backend.device(), code, fingerprint.of_harness()
        )
        return cls(Store(default_location()), scope)

    def draws(self, sample: Sample, call: Call, draw: Callable[[Call], list[Draws]]) -> list[Draws]:
        """What `draw(call)` gives. `call` takes the number of the call, from 1."""
        opening = [call(number) for number in range(1, _CALLS_REPEATED + 1)]
        key = digest("draws", self.scope, sample.name, *map(_content, opening))
        if stored := self.store.get(key):
            return pickle.loads(stored)
        draws = draw(lambda number: opening[number - 1] if number <= len(opening) else call(number))
        self.store.put(key, pickle.dumps(draws))
        return draws


def _content(values: Sequence[Value]) -> bytes:
    arrays = [value.array for value in values if value.array is not None]
    return b"".join(f"{array.dtype}{array.shape}".encode() + array.tobytes() for array in arrays)
