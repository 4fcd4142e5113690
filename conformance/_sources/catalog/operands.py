"""The operands of a case: their types, and their values on each named sample.

Values come from `RandomState`, whose stream NumPy has frozen, through exactly rounded arithmetic
alone, so they are the same on every machine.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.random import RandomState

ORDINARY = "ordinary"


@dataclass(frozen=True)
class Operand:
    shape: tuple[int, ...]
    dtype: str
    is_shared: bool = False

    # Data takes part in dtype, batch and gradient variants; indices and settings do not.
    is_data = False

    def draw(self, rng: RandomState, edge: str) -> Any:
        """The value on this edge, or None where the edge does not apply."""
        raise NotImplementedError

    def resized(self, lengths: Mapping[int, int]) -> "Operand | None":
        """This operand with other axis lengths, or None if it then has no valid value."""
        return replace(self, shape=tuple(lengths.get(n, n) for n in self.shape))

    def accepts(self, value: np.ndarray) -> bool:
        """Whether a computed value lies in this operand's domain."""
        return False


@dataclass(frozen=True)
class Numbers(Operand):
    low: float = -math.inf
    high: float = math.inf

    is_data = True

    def draw(self, rng: RandomState, edge: str) -> Any:
        kind, size = np.dtype(self.dtype).kind, math.prod(self.shape)
        values = self._ordinary(rng, kind, size)
        if edge == "ties" and size > 2 and kind != "b":
            values = values[rng.randint(max(2, size // 3), size=size)]
        elif edge != ORDINARY:
            special = np.array(self._special(edge, kind), dtype=self.dtype)
            if not special.size:
                return None
            # Non-finite values spread, so most places stay ordinary and keep something to compare.
            share = {"nan": 5, "infinite": 3}.get(edge, 1 if kind == "b" else 1.5)
            places = rng.permutation(size)[: math.ceil(size / share)]
            values[places] = np.resize(rng.permutation(special), len(places))
            if edge == "tiny":  # apart, since a tie has no derivative
                values[places] *= rng.uniform(0.5, 1, len(places))
        return values.reshape(self.shape)

    def accepts(self, value: np.ndarray) -> bool:
        return bool(np.all((value >= self.low) & (value <= self.high)))

    def _ordinary(self, rng: RandomState, kind: str, size: int) -> np.ndarray:
        if kind == "b":
            return rng.permutation(size) % 2 == 0
        reach = 3.0 if kind in "fc" else 12.0
        low = self.low if self.low > -math.inf else min(-reach, self.high - reach)
        high = self.high if self.high < math.inf else max(reach, self.low + reach)
        if kind in "iu":
            low = max(low, 0) if kind == "u" else low
            whole = np.arange(math.ceil(low), math.floor(high) + 1)
            nonzero = whole[whole != 0] if len(whole) > 3 else whole
            return np.resize(rng.permutation(nonzero), size).astype(self.dtype)
        # One value from each of `size` strata: distinct, and clear of the ends of the domain.
        spread = (rng.permutation(size) + rng.uniform(0.2, 0.8, size)) / max(size, 1)
        values = low + (high - low) * (0.02 + 0.96 * spread)
        return (values + 1j * rng.uniform(-2, 2, size) if kind == "c" else values).astype(self.dtype)

    def _special(self, edge: str, kind: str) -> list[Any]:
        pool: dict[str, list[Any]] = {}
        if kind == "b":
            return {"zeros": [False], "large": [True]}.get(edge, [])
        if kind in "iu":
            limits = np.iinfo(self.dtype)
            pool = {
                "zeros": [0, 0, 1, -1, 2],
                "large": [19, 25, 33, 60, 100, 127, -20, -45, -100],
                "extreme": [limits.min, limits.max, limits.min + 1, limits.max - 1],
            }
            pool = {name: [v for v in values if v >= limits.min] for name, values in pool.items()}
        elif kind == "f":
            far = {"float16": 1e2, "float32": 1e12}.get(self.dtype, 1e30)
            ends = [end for end in (self.low, self.high) if math.isfinite(end)]
            pool = {
                "zeros": [0.0, -0.0, *ends, 1.0, -1.0, 0.5, -0.5, 2.5, -1.5, 2.0],
                "large": [11.5, 19.25, 31.0, 52.75, 120.5, 800.0, -12.5, -21.25, -40.0, -110.5, -800.0],
                "extreme": [far, -far, 1 / far, -1 / far, math.sqrt(far), 1 / math.sqrt(far)],
                "infinite": [math.inf, -math.inf],
                "tiny": [1e-3, 2e-6, 3e-9, 4e-13, 5e-20, -6e-4, -7e-8, -8e-18] if far > 1e2 else [],
            }
            if edge == "nan":
                return [math.nan]
        return [value for value in pool.get(edge, []) if self.low <= value <= self.high]


@dataclass(frozen=True)
class Indices(Operand):
    into: int = 0
    unique: bool = False

    def draw(self, rng: RandomState, edge: str) -> Any:
        size = math.prod(self.shape)
        values = np.resize(rng.permutation(self.into), size)
        if edge == "negative" and np.dtype(self.dtype).kind == "i":
            values[::2] -= self.into
        elif edge == "repeated" and size > 1 and not self.unique:
            values[-1] = values[0]
            values[1 : size // 2] = values[0]
        elif edge != ORDINARY:
            return None
        return values.reshape(self.shape).astype(self.dtype)

    def resized(self, lengths: Mapping[int, int]) -> "Operand | None":
        shape, into = tuple(lengths.get(n, n) for n in self.shape), lengths.get(self.into, self.into)
        if self.unique and into > np.iinfo(self.dtype).max:
            return None
        needed = math.prod(shape) if self.unique else min(1, math.prod(shape))
        return replace(self, shape=shape, into=into) if into >= needed else None


@dataclass(frozen=True)
class Fixed(Operand):
    values: tuple[Any, ...] = ()

    def draw(self, rng: RandomState, edge: str) -> Any:
        named = {f"value_{n + 1}" if n else ORDINARY: value for n, value in enumerate(self.values)}
        return np.array(named[edge], dtype=self.dtype) if edge in named else None

    def resized(self, lengths: Mapping[int, int]) -> "Operand | None":
        return self


MATRIX_KINDS = ("general", "symmetric", "positive_definite", "lower", "upper", "tridiagonal", "contraction")


@dataclass(frozen=True)
class Matrices(Operand):
    kind: str = "general"

    is_data = True

    def draw(self, rng: RandomState, edge: str) -> Any:
        if edge != ORDINARY:
            return None
        rows, columns = self.shape[-2:]
        whole = np.dtype(self.dtype).kind in "iu"
        values: Any = rng.randint(0, 3, self.shape) if whole else rng.uniform(-1, 1, self.shape)
        if np.dtype(self.dtype).kind == "c":
            values = values + 1j * rng.uniform(-1, 1, self.shape)
        if self.kind in ("symmetric", "positive_definite"):
            values = values + np.swapaxes(values, -1, -2).conj()
        if self.kind == "contraction":
            return (values / (rows + 1)).astype(self.dtype)
        # A dominant, graded diagonal: well conditioned, with eigenvalues that lie apart.
        diagonal = (4 if whole else 2) * max(rows, columns) + 3 * np.arange(rows)
        if self.kind != "positive_definite" and np.dtype(self.dtype).kind != "u":
            diagonal = diagonal * np.resize([1, -1, 1], rows)
        values = values + np.eye(rows, columns) * diagonal[:, None]
        if self.kind == "general":
            values = np.roll(values, 1, axis=-2)  # so that factorisations have to pivot
        if self.kind in ("lower", "tridiagonal"):
            values = np.tril(values, 1 if self.kind == "tridiagonal" else 0)
        if self.kind in ("upper", "tridiagonal"):
            values = np.triu(values, -1 if self.kind == "tridiagonal" else 0)
        return values.astype(self.dtype)


@dataclass(frozen=True)
class Sparse(Operand):
    format: str = "csr"

    is_data = True

    def draw(self, rng: RandomState, edge: str) -> Any:
        import scipy.sparse

        build = getattr(scipy.sparse, f"{self.format}_matrix")
        dense = Numbers(self.shape, self.dtype).draw(rng, ORDINARY)
        matrix = build(dense * (rng.permutation(dense.size).reshape(self.shape) % 2 == 0))
        if edge == ORDINARY:
            return matrix
        data, places, starts = matrix.data, matrix.indices, matrix.indptr
        if edge == "zeros":
            data[::3] = 0
        elif edge == "unsorted":
            for start, stop in pairwise(starts):
                data[start:stop], places[start:stop] = data[start:stop][::-1], places[start:stop][::-1]
        elif edge == "repeated":
            firsts = starts[:-1][np.diff(starts) > 1]
            places[firsts + 1] = places[firsts]
        else:
            return None
        return build((data, places, starts), shape=self.shape)


@dataclass(frozen=True)
class Generator(Operand):
    def draw(self, rng: RandomState, edge: str) -> Any:
        return np.random.default_rng(rng.randint(2**31)) if edge == ORDINARY else None


def floats(*shape: int, dtype: str = "float64", low: float = -math.inf, high: float = math.inf) -> Operand:
    """Distinct numbers between `low` and `high`, with the edges that lie in that range, and NaN."""
    if not low < high:
        raise ValueError(f"low ({low}) must be below high ({high})")
    return Numbers(shape, np.dtype(dtype).name, low=low, high=high)


def positive(*shape: int, dtype: str = "float64") -> Operand:
    """Floats from zero up."""
    return floats(*shape, dtype=dtype, low=0)


def integers(*shape: int, dtype: str = "int64", low: float = -math.inf, high: float = math.inf) -> Operand:
    """Whole numbers from `low` to `high`, both included."""
    return floats(*shape, dtype=dtype, low=low, high=high)


def booleans(*shape: int) -> Operand:
    return Numbers(shape, "bool")


def indices(*shape: int, into: int, unique: bool = False, dtype: str = "int64") -> Operand:
    """Valid positions on an axis of length `into`, also negative and, unless `unique`, repeated."""
    if unique and math.prod(shape) > into:
        raise ValueError(f"an axis of length {into} has no {math.prod(shape)} unique indices")
    return Indices(shape, np.dtype(dtype).name, into=into, unique=unique)


def fixed(value: Any, *others: Any, dtype: str | None = None) -> Operand:
    """A run-time input with exactly these values; each further one makes a sample."""
    first = np.array(value, dtype=dtype)
    return Fixed(first.shape, first.dtype.name, values=(value, *others))


def matrices(*shape: int, kind: str = "general", dtype: str = "float64") -> Operand:
    """Well-conditioned matrices in the last two axes."""
    if kind not in MATRIX_KINDS or len(shape) < 2:
        raise ValueError(f"matrices need two axes and a kind among {', '.join(MATRIX_KINDS)}")
    return Matrices(shape, np.dtype(dtype).name, kind=kind)


def sparse(rows: int, columns: int, format: str = "csr", dtype: str = "float64") -> Operand:
    """A half-full SciPy matrix, also with stored zeros, unsorted indices and repeated entries."""
    return Sparse((rows, columns), np.dtype(dtype).name, format=format)


def shared(operand: Operand) -> Operand:
    """The same operand as a shared variable."""
    return replace(operand, is_shared=True)


def generator() -> Operand:
    """A seeded, shared random generator."""
    return Generator((), "generator", is_shared=True)
