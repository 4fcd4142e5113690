"""A wrong answer in one line, by which the ledger and `compare` know it again.

`result 0, shape 2x3: 1=10.0 4=inf` gives the wrong elements by their position in C order.
"""

import cmath

import numpy as np

# The elements past this many are given by their sum.
_ELEMENTS = 128
# Where a case's short samples already list the fault in full.
_ELEMENTS_IN_BRIEF = 8
# Processors differ in the last digits of a float32.
_RELATIVE = 1e-4
# In a ledger, for a value that is magnified rounding noise and so differs between machines.
_HUGE, _LEAST_HUGE = "huge", 1e3
# In the report on a program, for a value that may be the user's data.
_LEFT_OUT = "?"


def answer_of(
    result: int | None, got: np.ndarray, wrong: np.ndarray | None = None, brief: bool = False
) -> str:
    count = _ELEMENTS_IN_BRIEF if brief else _ELEMENTS
    positions, flat = np.flatnonzero(False if wrong is None else wrong), got.ravel()
    listed = {str(position): flat[position] for position in positions[:count]}
    if len(positions) > count:
        with np.errstate(all="ignore"):
            listed["others"] = np.nan_to_num(flat[positions[count:]], posinf=0, neginf=0).sum()
    shape = "x".join(map(str, got.shape)) or "()"
    return " ".join([f"result {result}, shape {shape}:", *(f"{at}={_text(v)}" for at, v in listed.items())])


def with_one_value(answer: str, index: tuple[int, ...] | None) -> str:
    """The places of all the wrong elements, and the value at this index alone."""
    heading, elements = parse(answer)
    shape = [int(length) for length in heading.rpartition(" ")[2].split("x")] if index else []
    kept = str(np.ravel_multi_index(index, shape)) if index else "0"
    return " ".join(
        [f"{heading}:", *(f"{at}={x if at == kept else _LEFT_OUT}" for at, x in elements.items())]
    )


def is_among(answer: str, recorded: str) -> bool:
    """Whether each wrong element of `answer` was recorded, with the same value."""
    (heading, elements), (recorded_heading, recorded_elements) = parse(answer), parse(recorded)
    return heading == recorded_heading and all(
        at in recorded_elements and _same(value, recorded_elements[at]) for at, value in elements.items()
    )


def same_places(answer: str, recorded: str) -> bool:
    """Whether no element is wrong in `answer` that was right in `recorded`."""
    return parse(answer)[1].keys() <= parse(recorded)[1].keys()


def parse(answer: str) -> tuple[str, dict[str, str]]:
    """Raises ValueError if this is no answer."""
    heading, elements = answer.split(":")
    listed = dict(element.split("=") for element in elements.split())
    for value in set(listed.values()) - {_HUGE, _LEFT_OUT}:
        complex(value)
    return heading, listed


def _text(value: np.generic) -> str:
    if value.dtype.kind in "biu":
        return str(int(value))
    return f"{value.item():#.7g}"


def _same(got: str, recorded: str) -> bool:
    if _LEFT_OUT in (got, recorded):
        return True
    if got == recorded or _HUGE in (got, recorded):
        return got == recorded or (got != _HUGE and abs(complex(got)) > _LEAST_HUGE)
    return "." in recorded and cmath.isclose(complex(got), complex(recorded), rel_tol=_RELATIVE)
