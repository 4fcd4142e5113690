"""Choosing from lists: in turns, or by lot."""

from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from numpy.random import RandomState

T = TypeVar("T")


def in_turns(lists: Iterable[Iterable[T]]) -> list[T]:
    """The first of each, then the second of each, and so on."""
    return [one for one in chain.from_iterable(zip_longest(*lists)) if one is not None]


def pick(options: Sequence[T], rng: "RandomState") -> T:
    return options[rng.randint(len(options))]
