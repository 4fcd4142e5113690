"""The coordinates with which `answer.html` draws a curve."""

from dataclasses import dataclass

import numpy as np

from conformance._data.variables import Curve

_WIDTH, _HEIGHT = 470, 200


@dataclass(frozen=True)
class Plot:
    # SVG paths.
    got: str
    right: str
    # The start and the width of each stretch in which only the right value is finite.
    gaps: list[tuple[float, float]]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def plot_of(curve: Curve) -> Plot:
    heights = [y for y in (*curve.got, *curve.right) if y is not None] or [0.0]
    across, up = (np.linspace(min(values), max(values), 3) for values in (curve.positions, heights))
    xs = np.interp(curve.positions, across, [0, _WIDTH / 2, _WIDTH]).round(1)

    def path(values: list[float | None]) -> str:
        return "".join(
            f"{'M' if before is None else 'L'}{x} {np.interp(y, up, [_HEIGHT, _HEIGHT / 2, 0]):.1f}"
            for x, before, y in zip(xs, [None, *values], values, strict=False)
            if y is not None
        )

    borders = np.concatenate([xs[:1], (xs[1:] + xs[:-1]) / 2, xs[-1:]])
    gaps = [
        (min(borders[n : n + 2]), abs(borders[n + 1] - borders[n]))
        for n, (got, right) in enumerate(zip(curve.got, curve.right, strict=True))
        if got is None and right is not None
    ]
    x_ticks = [(n * _WIDTH / 2, f"{x:.4g}") for n, x in enumerate(across)]
    y_ticks = [(_HEIGHT - n * _HEIGHT / 2, f"{y:.4g}") for n, y in enumerate(up)]
    return Plot(path(curve.got), path(curve.right), gaps, x_ticks, y_ticks)
