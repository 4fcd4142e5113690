"""Binary search over releases, some of which cannot be judged."""

from collections.abc import Callable, Sequence


def first_changed(releases: Sequence[str], has_changed: Callable[[str], bool | None]) -> list[str]:
    """The first release is unchanged and the last changed; None steps over one.

    Returns the releases that may be the first changed one. The last of them is known to be changed.
    """
    low, high, skipped = 0, len(releases) - 1, set[int]()
    while untried := [n for n in range(low + 1, high) if n not in skipped]:
        middle = untried[len(untried) // 2]
        changed = has_changed(releases[middle])
        if changed is None:
            skipped.add(middle)
        elif changed:
            high = middle
        else:
            low = middle
    return list(releases[low + 1 : high + 1])
