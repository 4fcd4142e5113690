"""Which rewrites an edit adds or changes. Each side digests its own, since only there can they be run."""

import re
import types
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from conformance._execution.cache.store import digest

# What all rewrites run on. The catalog tests an edit to that.
_MACHINERY = "pytensor.graph."
_LABELS = ("__doc__", "name")
_CONSTANTS = (int, float, str, tuple, list, set, frozenset, dict)


@dataclass(frozen=True)
class Digests:
    own: str
    with_helpers: str


@dataclass(frozen=True)
class EditedRewrites:
    # New, or changed in their own code or pattern; and those that call a helper which has changed.
    themselves: list[str]
    through_helpers: list[str]
    # By name, all the names of the same code. PyTensor runs its MergeOptimizer as merge1, merge2 and others.
    aliases: dict[str, set[str]]

    @classmethod
    def between(cls, old: Mapping[str, Digests], new: Mapping[str, Digests]) -> "EditedRewrites":
        changed = [name for name in new if old.get(name) != new[name]]
        themselves = [name for name in changed if name not in old or old[name].own != new[name].own]
        aliases = {name: {other for other in changed if new[other] == new[name]} for name in changed}
        return cls(themselves, [name for name in changed if name not in themselves], aliases)

    @property
    def names(self) -> list[str]:
        return [*self.themselves, *self.through_helpers]


def digests_of_rewrites() -> dict[str, Digests]:
    from conformance._sources.rewrites.inventory import registered, unable_to_fire

    found = {}
    for name in registered().keys() - unable_to_fire().keys():
        rewrite = registered()[name]
        own, with_helpers = (
            digest(rewrite.backend, *rewrite.including, *_parts(rewrite.rewriters, {}, follow))
            for follow in (False, True)
        )
        found[name] = Digests(own, with_helpers)
    return dict(sorted(found.items()))


def _parts(thing: Any, seen: dict[int, Any], follow: bool) -> Iterator[str]:
    """Neither line numbers nor docstrings. With `follow`, also what its code names in modules of rewrites."""
    module = getattr(thing, "__module__", None) or ""
    is_of_rewrites = "rewriting" in module or "assumptions" in module
    if isinstance(thing, types.CodeType):
        yield from (thing.co_code.hex(), *thing.co_names)
        members: Any = thing.co_consts
    elif isinstance(thing, list | tuple):
        members = thing
    elif isinstance(thing, dict):
        members = list(thing.values())
    elif not is_of_rewrites or id(thing) in seen:
        yield _text_of(thing)
        return
    else:
        seen[id(thing)] = thing
        members = _members(thing, follow)
    for member in members:
        yield from _parts(member, seen, follow)


def _members(thing: Any, follow: bool) -> list[Any]:
    if isinstance(thing, type):
        is_generic = thing.__module__.startswith(_MACHINERY) and "Merge" not in thing.__name__
        methods = (member for name, member in vars(thing).items() if callable(member) or name == "__init__")
        return [] if is_generic else [*methods, *thing.__bases__]
    thing = getattr(thing, "__func__", None) or getattr(thing, "__wrapped__", thing)
    if not isinstance(thing, types.FunctionType):
        state = getattr(thing, "__dict__", None)
        return [
            type(thing),
            *([_text_of(thing)] if state is None else [v for k, v in state.items() if k not in _LABELS]),
        ]
    code = thing.__code__
    code = code.replace(co_consts=tuple(None if one is thing.__doc__ else one for one in code.co_consts))
    named = [thing.__globals__[name] for name in _names_in(code) if name in thing.__globals__] * follow
    usable = (one for one in named if callable(one) or isinstance(one, _CONSTANTS))
    helpers = [one for one in usable if not (getattr(one, "__module__", None) or "").startswith(_MACHINERY)]
    return [code, thing.__defaults__, *(cell.cell_contents for cell in thing.__closure__ or ()), *helpers]


def _names_in(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    yield from (
        name for inner in code.co_consts if isinstance(inner, types.CodeType) for name in _names_in(inner)
    )


def _text_of(thing: Any) -> str:
    if isinstance(thing, set | frozenset):
        return repr(sorted(map(_text_of, thing)))
    return (
        thing.__name__ if isinstance(thing, types.ModuleType) else re.sub(r" at 0x[0-9a-f]+", "", str(thing))
    )
