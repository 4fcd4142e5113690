"""The case format."""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from packaging.version import Version

from conformance._data.row import Topic
from conformance._execution.adapters.registry import STANDARD
from conformance._sources.catalog.operands import Operand
from conformance._sources.catalog.samples import EDGES
from conformance._sources.catalog.variants import Variant, derive_variants

Values = Mapping[str, Mapping[str, Any]]


@dataclass(frozen=True)
class Each:
    options: Mapping[str, Any]


def each(*values: Any, **labelled: Any) -> Each:
    """A Python parameter of a case: one graph for each value."""
    options = {re.sub(r"[^\w.-]+", "_", str(value)).strip("_") or "none": value for value in values}
    if len(options | labelled) != len(values) + len(labelled) or not (values or labelled):
        raise ValueError("each() needs values with distinct labels; name them as keywords")
    if any(callable(value) for value in values):
        raise ValueError("give each function a label that stays the same: each(label=function)")
    return Each(options | labelled)


@dataclass(frozen=True, eq=False)
class Case:
    name: str
    function: Callable[..., Any]
    operands: Mapping[str, Operand]
    variants: Mapping[str, Variant]
    expect: Callable[..., Any] | None
    determined: Callable[..., Any] | None
    samples: Values
    raises: Values
    without: frozenset[str]
    subject: tuple[str, ...]
    source: str | None
    since: str | None
    stable: bool | Literal["roughly"]
    needs: str | None = None
    topic: Topic | None = None


# Every case so far, so that the loader can tell which ones a file declares and then loses.
DECLARED: list[Case] = []


def case(
    function: Callable[..., Any] | None = None,
    /,
    *,
    variants: str = "",
    cross: bool = False,
    quick: bool | str = False,
    expect: Callable[..., Any] | None = None,
    determined: Callable[..., Any] | None = None,
    stable: bool | Literal["roughly"] = False,
    samples: Values | None = None,
    raises: Values | None = None,
    without: str = "",
    subject: str = "",
    source: str | None = None,
    since: str | None = None,
    needs: str | None = None,
    reference_only: bool = False,
    only_on: str | None = None,
    name: str | None = None,
) -> Any:
    """Declare a case: a function from operands to PyTensor variables. See docs/cases.md."""

    def declare(function: Callable[..., Any]) -> Case:
        title = name or function.__name__
        defaults = {key: p.default for key, p in inspect.signature(function).parameters.items()}
        operands = {key: value for key, value in defaults.items() if isinstance(value, Operand)}
        sweeps = {key: value.options for key, value in defaults.items() if isinstance(value, Each)}
        if not title.isidentifier():
            raise ValueError(f"{title!r} cannot name a case: use a Python identifier")
        if undeclared := defaults.keys() - operands.keys() - sweeps.keys():
            raise ValueError(f"{title}: give {min(undeclared)!r} a default such as floats(3) or each(0, 1)")
        for sample, values in {**(samples or {}), **(raises or {})}.items():
            if unknown := values.keys() - operands.keys():
                raise ValueError(f"{title}: sample {sample!r} sets {min(unknown)!r}, which is no operand")
        if unknown := set(without.split()) - EDGES.keys():
            raise ValueError(f"{title}: no edge is called {min(unknown)!r}; there are {', '.join(EDGES)}")
        if stable not in (False, True, "roughly"):
            raise ValueError(f'{title}: stable is True, False or "roughly", not {stable!r}')
        if stable and expect is None:
            raise ValueError(f"{title}: stable=True needs an expectation to hold the graph to")
        if since is not None:
            Version(since)
        if only_on is not None and (reference_only or only_on not in STANDARD):
            raise ValueError(f"{title}: only_on is one of {', '.join(STANDARD)}, without reference_only")
        backends = () if reference_only else (only_on,) if only_on else None
        declared = Case(
            name=title,
            function=function,
            operands=operands,
            variants=derive_variants(operands, sweeps, variants, quick, cross, backends),
            expect=expect,
            determined=determined,
            samples=samples or {},
            raises=raises or {},
            without=frozenset(edge for word in without.split() for edge in EDGES[word]),
            subject=tuple(subject.split()),
            source=source,
            since=since,
            stable=stable,
            needs=needs,
        )
        DECLARED.append(declared)
        return declared

    return declare if function is None else declare(function)
