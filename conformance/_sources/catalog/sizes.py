"""The long axes of a case's samples: past int8, vector widths, and the blocks of BLAS and LAPACK."""

import math
from collections.abc import Collection, Iterator, Mapping

from conformance._sources.catalog.operands import Fixed, Generator, Indices, Matrices, Operand

LONG_EDGES = ("long", "long_last", "all_long")
# Primes, so that every vectorised loop has a remainder.
_FOR_ONE_AXIS = (1031, 263, 131, 37)
_FOR_ALL_AXES = (263, 137, 131, 71, 67, 41, 37, 23, 19, 17, 13, 11, 7, 5, 3)
_ELEMENTS_OF_AN_OPERAND = 6_000
# An outer product of all the axes, which is the most that a result is likely to hold.
_ELEMENTS_OF_ALL_AXES = 120_000
_ROWS_OF_A_MATRIX = 41

Lengths = dict[int, int]


def long_axes(operands: Mapping[str, Operand], constant: Collection[str]) -> Iterator[tuple[str, Lengths]]:
    """Per edge, the new length of each old one. Axes of equal length are the same axis."""
    if any(isinstance(operand, Generator) for operand in operands.values()):
        return  # draws are compared element by element, over thousands of calls
    frozen = {n for name, o in operands.items() if isinstance(o, Fixed) or name in constant for n in _axes(o)}
    axes = list(dict.fromkeys(n for o in operands.values() for n in _axes(o) if n > 1))
    free = [n for n in axes if n not in frozen]
    leading = next((o.shape for o in operands.values() if o.shape and not isinstance(o, Fixed)), ())
    ends = [n for n in leading if n > 1]
    choices = {
        "long": [{ends[0]: length} for length in _FOR_ONE_AXIS if ends],
        "long_last": [{ends[-1]: length} for length in _FOR_ONE_AXIS if ends and ends[-1] != ends[0]],
        # In the same order of length, so that a tall matrix stays tall.
        "all_long": [
            dict(zip(sorted(free, reverse=True), _FOR_ALL_AXES[start:], strict=False))
            for start in range(len(_FOR_ALL_AXES) - len(free) + 1)
        ],
    }
    for edge, candidates in choices.items():
        for lengths in candidates:
            longer = lengths and all(old in free and new > old for old, new in lengths.items())
            if longer and _is_affordable(operands.values(), axes, lengths):
                yield edge, lengths
                break


def _axes(operand: Operand) -> tuple[int, ...]:
    return (*operand.shape, operand.into) if isinstance(operand, Indices) else operand.shape


def _is_affordable(operands: Collection[Operand], axes: list[int], lengths: Lengths) -> bool:
    shapes = [(operand, [lengths.get(n, n) for n in operand.shape]) for operand in operands]
    return math.prod(lengths.get(n, n) for n in axes) <= _ELEMENTS_OF_ALL_AXES and all(
        math.prod(shape) <= _ELEMENTS_OF_AN_OPERAND
        and not (isinstance(operand, Matrices) and max(shape[-2:]) > _ROWS_OF_A_MATRIX)
        for operand, shape in shapes
    )
