"""What six evaluations of a cost along one direction say of its slope there, and how far to believe them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

# From an offset for each element of the point, the cost's terms: see `Cost.terms`.
TermsAt = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Precision:
    step: float
    # Relative error of a term of the cost: as it is likely to be, and at its worst.
    noise: float
    worst_noise: float


FLOAT64 = Precision(2.0**-12, 4e-15, 1e-11)
# For a cost with an Op that takes no wider dtype.
FLOAT32 = Precision(2.0**-5, 2e-7, 2e-6)


@dataclass(frozen=True)
class Estimate:
    """A change of the cost over one step, and how far it is from the same estimate over twice the length."""

    change: np.ndarray
    uneven: np.ndarray

    @classmethod
    def extrapolated(cls, near: np.ndarray, far: np.ndarray) -> "Estimate":
        """From two estimates of second order."""
        return cls((4 * near - far) / 3, np.abs(near - far))


@dataclass(frozen=True)
class Step:
    """Each array has a number for each element of the cost. An estimate is NaN where it left the domain."""

    # How far each moved element of the point went.
    lengths: Any
    central: Estimate
    left: Estimate
    right: Estimate
    # The change over one step on the flatter side, which at a stationary point is all the slope there is.
    nearby: np.ndarray
    # The size of all terms, and of those that changed.
    size: np.ndarray
    changed: np.ndarray
    precision: Precision

    @classmethod
    def along(
        cls, terms_at: TermsAt, centre: np.ndarray, offsets: np.ndarray, moved: Any, precision: Precision
    ) -> "Step":
        changes = {n: terms_at(n * offsets) - centre for n in (1, -1, 2, -2, 4, -4)}
        total = {n: change.sum(axis=0) for n, change in changes.items()}
        central = [(total[n] - total[-n]) / (2 * n) for n in (1, 2, 4)]
        near, far = (Estimate.extrapolated(*central[n : n + 2]).change for n in (0, 1))
        left, right = (
            Estimate.extrapolated(*((4 * total[n] - total[2 * n]) / (2 * n) for n in (side, 2 * side)))
            for side in (-1, 1)
        )
        moves = np.any([np.abs(change) > 0 for change in changes.values()], axis=0)
        return cls(
            offsets[moved],
            Estimate(near, np.abs(near - far)),
            left,
            right,
            np.nan_to_num(np.fmin(np.abs(total[4]), np.abs(total[-4])) / 4, posinf=0),
            np.abs(centre).sum(axis=0),
            ((np.abs(centre) + np.abs(np.nan_to_num(changes[4], posinf=0, neginf=0))) * moves).sum(axis=0),
            precision,
        )

    @property
    def jump(self) -> np.ndarray:
        """Between the two sides. A central estimate cannot see a kink."""
        return np.abs(self.right.change - self.left.change)

    @property
    def rough(self) -> np.ndarray:
        return self.left.uneven + self.right.uneven

    @property
    def is_kink(self) -> np.ndarray:
        return self.jump > self.bound(Estimate(self.central.change, self.rough))

    def error(self, estimate: Estimate) -> np.ndarray:
        """As it is likely to be. Confirming goes by this."""
        return 2 * estimate.uneven + self.precision.noise * self.changed

    def bound(self, estimate: Estimate) -> np.ndarray:
        """Convicting goes by this. A term that did not change may have lost a change in its rounding."""
        rounding = 2 * self.precision.worst_noise * self.changed + self.precision.noise * self.size
        unseen = 1e-9 * np.minimum(1, self.size) * np.abs(self.lengths).max()
        return 10 * estimate.uneven + rounding + unseen + 1e-6 * np.abs(estimate.change)

    @property
    def floor(self) -> np.ndarray:
        """For each moved element: a slope this small cannot be told from zero, beside the cost's terms."""
        beside_terms = np.minimum(2.5e6 * self.precision.noise * self.changed, 1e-3)
        scale = np.maximum(1, np.abs(self.lengths) / self.precision.step)
        return np.divide.outer(beside_terms + 1e-9 * np.minimum(1, self.size), scale)
