"""Known causes for a maintainer: first those that one change fixes, last those that are not to fix."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from textwrap import fill

from conformance._data.causes import DEFAULT_BACKEND, HARMS, REACHES, Cause, Fix, ranked
from conformance._data.wording import counted

_STANDARD = ("cvm", "c", "py", "numba", "jax", "mlx", "pytorch")
FIXES, ALONE, APART = (
    "Changes that fix several causes",
    "Causes that need a change of their own",
    "Not for PyTensor to fix",
)


@dataclass(frozen=True)
class Group:
    heading: str
    members: list[tuple[str, Cause]]
    fix: Fix | None = None

    @property
    def harms(self) -> str:
        counts = Counter(cause.harm or "not classified" for _, cause in self.members)
        return ", ".join(f"{count} {harm}" for harm, count in counts.items())


def grouped(causes: Mapping[str, Cause], fixes: Sequence[Fix] = ()) -> dict[str, list[Group]]:
    """Under FIXES, ALONE and APART, each cause once. The most harm comes first."""
    left, together = dict(ranked(causes)), []
    for fix in fixes:
        if len(names := [name for name in left if name in fix.causes]) > 1:
            together.append(Group(fix.title, [(name, left.pop(name)) for name in names], fix))
    together.sort(key=lambda group: -sum(cause.weight for _, cause in group.members))
    rest: dict[str, dict[str, Group]] = {ALONE: {}, APART: {}}
    for name, cause in left.items():
        apart = {"design": "By design", "library": f"{cause.library}'s"}.get(cause.fault or "")
        heading = apart or HARMS[cause.harm]
        rest[APART if apart else ALONE].setdefault(heading, Group(heading, [])).members.append((name, cause))
    parts = {FIXES: together} | {part: list(groups.values()) for part, groups in rest.items()}
    return {part: groups for part, groups in parts.items() if groups}


def listing(
    causes: Mapping[str, Cause], fixes: Sequence[Fix], fixed: Mapping[str, str], verbose: bool
) -> Iterator[tuple[str, str | None]]:
    """Lines for a terminal, with their styles. `fixed` has the other causes, each with its release."""
    for part, groups in grouped(causes, fixes).items():
        yield f"\n{part} ({sum(len(group.members) for group in groups)})", "bold underline"
        for group in groups:
            if group.fix:
                yield f"\n{group.fix.id}: {_one_line(group.heading)} ({group.harms})", "bold"
            else:
                yield f"\n{group.heading} ({len(group.members)})", "bold"
            if group.fix and not verbose:
                yield (
                    fill(
                        ", ".join(dict(group.members)),
                        120,
                        initial_indent="  ",
                        subsequent_indent="  ",
                        break_on_hyphens=False,
                    ),
                    "dim",
                )
                continue
            for name, cause in group.members:
                details = [f"      {key + ':':13}{_one_line(text)}" for key, text in facts(cause).items()]
                yield (
                    "\n".join([f"  {name}: {_one_line(cause.title or cause.cause)}", *details * verbose]),
                    None,
                )
    if fixed:
        yield f"\nFixed ({len(fixed)})", "bold underline"
        yield "\n".join(f"  {name}: fixed on PyTensor {release}" for name, release in fixed.items()), None
    yield f"\n{tally(causes)}", "bold"
    yield (
        "`causes ID` prints the report of a cause or the checklist of a change; -v adds each way round.",
        None,
    )


def _one_line(text: str) -> str:
    return " ".join(text.splitlines())


def tally(causes: Mapping[str, Cause]) -> str:
    reported = sum(bool(cause.upstream) for cause in causes.values())
    not_found = sum(bool(cause.searched and not cause.upstream) for cause in causes.values())
    return (
        f"{counted(len(causes), 'cause')}: {reported} reported upstream, {not_found} searched "
        f"for and not found, {len(causes) - reported - not_found} never searched for."
    )


def facts(cause: Cause) -> dict[str, str]:
    whose = {"pytensor": "PyTensor's", "library": f"{cause.library}'s", "design": "by design"}
    return {
        "Backends": _backends(cause),
        "Whose fault": whose.get(cause.fault or "", "not recorded"),
        **({"Who meets it": REACHES[cause.reach]} if cause.reach else {}),
        "To meet it": cause.met_by or "not recorded",
        "Way round": cause.workaround or "none known",
        "Upstream": _upstream(cause),
    }


def struck(cause: Cause) -> list[str]:
    return [name for name in dict.fromkeys([*_STANDARD, *cause.backends]) if cause.strikes(name)]


def _backends(cause: Cause) -> str:
    names = [f"{name} (the default)" if name == DEFAULT_BACKEND else name for name in cause.backends]
    limits = [*cause.platforms, *cause.devices]
    listed = "all" if cause.every_backend else ", ".join(names) or "not recorded"
    return listed + (f"; only on {', '.join(limits)}" if limits else "")


def _upstream(cause: Cause) -> str:
    if cause.upstream:
        return f"reported in {cause.upstream}"
    return f"searched for on {cause.searched}, and not found" if cause.searched else "never searched for"
