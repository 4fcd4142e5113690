"""What a search among the variations of rewrites tried, in words."""

from collections.abc import Iterator, Mapping

from conformance._data.results import Varied
from conformance._data.wording import counted, first_few

_NAMED = 12


def why_untested(varied: Varied) -> str:
    """Of a rewrite that survived no variation and failed on none."""
    if not varied.found:
        return "fired on nothing"
    if not varied.seeds:
        return "fired only on graphs for which no valid inputs were found"
    return "made nothing that could be judged in Python"


def sentences(varied: Mapping[str, Varied]) -> Iterator[str]:
    tested = {name: one for name, one in varied.items() if one.replaced}
    if len(tested) <= _NAMED:
        for name, one in tested.items():
            shown = "" if one.rests_on_the_compiler else f", and {one.survived:,} of those were shown right"
            picked = f" Picked for the compiler: {one.to_compile}." if one.to_compile else ""
            yield (
                f"{name} was offered {one.offered:,} variations of {counted(one.seeds, 'graph')}. "
                f"It replaced {one.replaced:,}{shown}.{picked}"
            )
    else:
        offered, replaced, survived = (
            sum(getattr(one, count) for one in tested.values())
            for count in ("offered", "replaced", "survived")
        )
        yield (
            f"{len(tested)} rewrites were offered {offered:,} variations. "
            f"They replaced {replaced:,}, and {survived:,} of those were shown right."
        )
    if alone := [name for name, one in varied.items() if one.wrong_alone]:
        yield (f"Wrong alone on some variations, but not in its whole mode: {first_few(alone, _NAMED)}.")
    untested = {name: why_untested(one) for name, one in varied.items() if not one.replaced}
    for reason in dict.fromkeys(untested.values()) if len(varied) > _NAMED else ():
        names = [name for name in untested if untested[name] == reason]
        yield f"{counted(len(names), 'rewrite')} {reason}: {', '.join(names)}."
