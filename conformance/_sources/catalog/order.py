"""One order of the catalog for every budget, and an index into it. `benchmarks/order.py` writes both.

They only say what goes first, so one that is out of date loses time and no verdict.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from conformance._data.locations import CATALOG
from conformance._data.turns import in_turns

# A graph's id on each line. An empty line ends the quick tier.
_ORDER = CATALOG / "order.txt"
# On each line an Op, or a function as in `tensor/sort.py::SortOp.pullback`, and the places of its graphs.
_INDEX = CATALOG / "index.txt"


@cache
def places() -> dict[str, int]:
    return {name: n for n, name in enumerate(_ORDER.read_text(encoding="utf-8").split())}


@cache
def quick_tier() -> frozenset[str]:
    return frozenset(_ORDER.read_text(encoding="utf-8").partition("\n\n")[0].split())


@cache
def index() -> dict[str, list[str]]:
    names, entries = list(places()), map(str.split, _INDEX.read_text(encoding="utf-8").splitlines())
    return {key: [names[int(place)] for place in found] for key, *found in entries}


def graphs_meeting(keys: Iterable[str]) -> list[str]:
    """The keys take turns. For a function that no trace shows, its Op or else its file stands in."""
    found = []
    for key in dict.fromkeys(keys):
        path, _, title = key.partition("::")
        in_file = (names for other, names in index().items() if other.startswith(f"{path}::"))
        found.append(index().get(key) or index().get(title.partition(".")[0]) or merged(in_file))
    return merged(found)


def merged(lists: Iterable[Sequence[str]]) -> list[str]:
    return list(dict.fromkeys(in_turns(lists)))


def write(ordered: Sequence[str], quick: int, entries: Mapping[str, Sequence[str]]) -> None:
    _ORDER.write_text("\n".join([*ordered[:quick], "", *ordered[quick:], ""]), encoding="utf-8")
    place = {name: str(n) for n, name in enumerate(ordered)}
    lines = (" ".join([key, *(place[name] for name in names)]) for key, names in entries.items())
    _INDEX.write_text("\n".join([*lines, ""]), encoding="utf-8")
