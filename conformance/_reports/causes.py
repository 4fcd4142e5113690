"""Known causes for a reader: ranked in a list, or one of them as a bug report."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from conformance._data.causes import DEFAULT_BACKEND, HARMS, REACHES, Cause, ranked
from conformance._data.results import Environment
from conformance._reports.markdown import block

# An issue on GitHub holds 65,536 characters.
_LONGEST_OUTPUT = 40_000
_LINES_SHOWN_OPEN = 40
# An underscore inside a word means nothing in Markdown.
_MARKUP = re.compile(r"[\\`*\[\]<>&~$]|(?<![^\W_])_|_(?![^\W_])")

_STANDARD = ("cvm", "c", "py", "numba", "jax", "mlx", "pytorch")

Numbered = tuple[int, str, Cause]


def by_harm(causes: Mapping[str, Cause]) -> list[tuple[str, list[Numbered]]]:
    """Each class of harm under its heading, with the causes numbered from the worst."""
    numbered = [(n, name, cause) for n, (name, cause) in enumerate(ranked(causes), start=1)]
    return [(HARMS[harm], list(members)) for harm, members in groupby(numbered, lambda item: item[2].harm)]


def facts(cause: Cause) -> dict[str, str]:
    return {
        "Backends": _backends(cause),
        "Whose fault": _whose(cause),
        **({"Who meets it": REACHES[cause.reach]} if cause.reach else {}),
        "To meet it": cause.met_by or "not recorded",
        "Way round": cause.workaround or "none known",
        "Upstream": _upstream(cause),
    }


def struck(cause: Cause) -> list[str]:
    return [name for name in dict.fromkeys([*_STANDARD, *cause.backends]) if cause.strikes(name)]


def listing(causes: Mapping[str, Cause], fixed: Mapping[str, str]) -> Iterator[tuple[str, str | None]]:
    """Lines for a terminal, with their styles. `fixed` has the other causes, each with its release."""
    for heading, members in by_harm(causes):
        yield f"\n{heading} ({len(members)})", "bold underline"
        for number, name, cause in members:
            yield f"\n{number:3}. {name}", "bold"
            lines = [cause.title or cause.cause, *(f"{key + ':':13}{v}" for key, v in facts(cause).items())]
            yield "\n".join(f"     {' '.join(line.splitlines())}" for line in lines), None
    if fixed:
        yield f"\nFixed ({len(fixed)})", "bold underline"
        yield "\n".join(f"     {name}: fixed on PyTensor {release}" for name, release in fixed.items()), None
    yield f"\n{tally(causes)} `causes ID` prints one as a bug report.", "bold"


def tally(causes: Mapping[str, Cause]) -> str:
    reported = sum(bool(cause.upstream) for cause in causes.values())
    not_found = sum(bool(cause.searched and not cause.upstream) for cause in causes.values())
    return (
        f"{len(causes)} cause{'s' * (len(causes) != 1)}: {reported} reported upstream, {not_found} searched "
        f"for and not found, {len(causes) - reported - not_found} never searched for."
    )


def bug_report(
    cause: Cause, script: str, fails_on: Sequence[str], ran: tuple[str, str, Environment] | None = None
) -> str:
    """`ran` is the script's output, how it ended, and where."""
    places = [f"`{name}` in `{file}`" for file, _, name in (place.partition("::") for place in cause.where)]
    about = {
        "To meet it": cause.met_by,
        "Backends": _backends(cause),
        "Whose fault": cause.fault and _whose(cause),
        "Way round": cause.workaround,
    }
    lines = [f"- **{key}:** {_prose(text)}" for key, text in about.items() if text]
    lines += [f"- **Reported in:** <{cause.upstream}>"] if cause.upstream else []
    parts = [
        f"# {_prose(cause.title or cause.cause)}",
        "\n".join(lines),
        "## Cause",
        _prose(cause.cause),
        places and f"See {' and '.join(places)}.",
        "## Reproducer",
        block(script, "python"),
        ran and f"## Output\n\n{_printed(*ran[:2])}",
        "## Versions",
        ran and block(_versions(cause, ran[2]), "text"),
        f"The script shows this fault on PyTensor {', '.join(fails_on)}."
        if fails_on
        else "The script has not been tried on other releases of PyTensor.",
    ]
    return "\n\n".join(str(part) for part in parts if part) + "\n"


def _printed(output: str, ending: str) -> str:
    if not output.strip():
        return f"The script prints nothing, and {ending}."
    if len(output) > _LONGEST_OUTPUT:
        half = _LONGEST_OUTPUT // 2
        output = f"{output[:half]}\n[{len(output) - 2 * half:,} characters left out]\n{output[-half:]}"
    shown, count = block(output, "text"), len(output.splitlines())
    if count > _LINES_SHOWN_OPEN:
        shown = f"<details><summary>{count} lines</summary>\n\n{shown}\n\n</details>"
    return f"The script prints this, and {ending}:\n\n{shown}"


def _versions(cause: Cause, environment: Environment) -> str:
    libraries = [environment.libraries.get(backend) for backend in cause.backends]
    names = dict.fromkeys(["pytensor", cause.needs, *libraries, "numpy", "scipy"])
    lines = [
        f"{name} {environment.packages[name]}" for name in names if name and name in environment.packages
    ]
    lines.append(f"Python {environment.python} on {environment.platform}")
    return "\n".join([*lines, *(f"config.{name} = {value}" for name, value in environment.settings.items())])


def _prose(text: str) -> str:
    """As Markdown on one line, in which only the backticks keep a meaning."""
    parts = re.split("`([^`]+)`", " ".join(text.split()))
    return "".join(f"`{part}`" if n % 2 else _MARKUP.sub(r"\\\g<0>", part) for n, part in enumerate(parts))


def _backends(cause: Cause) -> str:
    names = [f"{name} (the default)" if name == DEFAULT_BACKEND else name for name in cause.backends]
    limits = [*cause.platforms, *cause.devices]
    listed = "all" if cause.every_backend else ", ".join(names) or "not recorded"
    return listed + (f"; only on {', '.join(limits)}" if limits else "")


def _whose(cause: Cause) -> str:
    words = {"pytensor": "PyTensor's", "library": f"{cause.library}'s", "design": "by design"}
    return words[cause.fault] if cause.fault else "not recorded"


def _upstream(cause: Cause) -> str:
    if cause.upstream:
        return f"reported in {cause.upstream}"
    return f"searched for on {cause.searched}, and not found" if cause.searched else "never searched for"
