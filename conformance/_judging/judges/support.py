"""The support of a random variable with fixed parameters.

A single draw of probability zero convicts, with no statistics. It confirms nothing.
"""

from dataclasses import dataclass

import numpy as np

from conformance._data.observation import Draws, Support
from conformance._data.opinion import DrawsRuling, Judge


@dataclass(frozen=True)
class InSupport:
    n: int
    support: Support
    dtype: str
    # Right draws. They tell whether the tails come near an overflow.
    expected: Draws
    judge = Judge.SUPPORT
    shape = None

    def rule(self, got: list[Draws]) -> DrawsRuling:
        elements = got[self.n].elements
        fits = elements.shape[1] == self.support.low.size and elements.size
        return DrawsRuling(conviction=self._impossible(elements) if fits else None)

    def _impossible(self, elements: np.ndarray) -> str | None:
        floats = np.dtype(self.dtype).kind == "f"
        # Far enough from overflow that no tail reaches it.
        moderate = float(np.finfo(self.dtype).max) ** 0.2 if floats else np.inf
        finite = np.isfinite(elements)
        if not finite.all() and np.all(np.abs(self.expected.elements) < moderate):
            return f"{(~finite).sum()} of {finite.size} draws are NaN or infinite"
        rounding = 16 * float(np.finfo(self.dtype).eps) if floats else 0.0
        low, high = self.support.low.ravel(), self.support.high.ravel()
        for outside, bound, words in (
            (elements < low - rounding * np.nan_to_num(abs(low)), low, "below the least"),
            (elements > high + rounding * np.nan_to_num(abs(high)), high, "above the greatest"),
        ):
            if (outside & finite).any():
                call, n = np.argwhere(outside & finite)[0]
                return f"a draw is {elements[call, n]:g}, {words} possible value {bound[n]:g}"
        if self.support.categories is not None and finite.all():
            possible = self.support.categories.reshape(len(low), -1)[
                np.arange(len(low)), elements.astype(int)
            ]
            if not possible.all():
                call, n = np.argwhere(~possible)[0]
                return (
                    f"{(~possible).sum()} of {possible.size} draws have probability zero, "
                    f"such as category {elements[call, n]:g} in element {n}"
                )
        return None
