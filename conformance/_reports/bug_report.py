"""A cause as a bug report, in the form of its project's issue template; and a fix as a checklist."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from conformance._data.causes import Cause, Fix, Shown, ranked
from conformance._reports.cause_list import facts
from conformance._reports.markdown import block

# An issue on GitHub holds 65,536 characters.
_LONGEST_OUTPUT = 40_000
_LINES_SHOWN_OPEN = 40
# An underscore inside a word means nothing in Markdown.
_MARKUP = re.compile(r"[\\`*\[\]<>&~$]|(?<![^\W_])_|_(?![^\W_])")


class _Form(NamedTuple):
    """The prefix of a title, and the headings. A part without one continues the part before."""

    prefix: str
    cause: str
    script: str
    output: str
    versions: str
    context: str
    notice: str = ""


def _of_pymc_devs(project: str, script: str) -> _Form:
    versions = f"{project} version information:"
    return _Form("BUG: ", "Describe the issue:", script, "Error message:", versions, "Context for the issue:")


_FORMS = {
    "PyTensor": _of_pymc_devs("PyTensor", "Reproducable code example:"),
    "PyMC": _of_pymc_devs("PyMC", "Reproduce the code example:"),
    "JAX": _Form(
        "BUG: ", "Description", "", "", "What jax/jaxlib version are you using?", "Additional System Info"
    ),
    "MLX": _Form(
        *("[BUG] ", "Describe the bug", "To Reproduce", "Expected behavior", "Desktop", "Additional context"),
        "> MLX forbids issues that an AI wrote, and a language model wrote this. Write your own from it.",
    ),
}
_ANY_OTHER = _Form("", "Cause", "Reproducer", "Output", "Versions", "Context")


def bug_report(cause: Cause, script: str, fails_on: Sequence[str], shown: Shown | None = None) -> str:
    form = _FORMS.get(cause.project, _ANY_OTHER)
    about = {key: text for key, text in facts(cause).items() if key != "Upstream"}
    context = [f"- **{key}:** {_prose(text)}" for key, text in about.items()]
    context += [f"- **Reported in:** <{cause.upstream}>"] if cause.upstream else []
    releases = (
        f"The script shows this fault on PyTensor {', '.join(fails_on)}."
        if fails_on
        else "The script has not been tried on other releases of PyTensor."
    )
    sections = [
        (form.cause, [_prose(cause.cause), _places(cause.where)]),
        (form.script, [block(script, "python")]),
        (form.output, [_printed(shown)] if shown else []),
        (form.versions, [block("\n".join(shown.versions), "text") if shown else "", releases]),
        (form.context, ["\n".join(context)]),
    ]
    parts = [form.notice, f"# {form.prefix}{_prose(cause.title or cause.cause)}"]
    parts += [part for heading, own in sections if own for part in (heading and f"### {heading}", *own)]
    return "\n\n".join(filter(None, parts)) + "\n"


def checklist(
    fix: Fix, causes: Mapping[str, Cause], scripts: Mapping[str, str], versions: Sequence[str]
) -> str:
    """`causes` are those of the fix that are still there."""
    form, members = _FORMS["PyTensor"], ranked(causes)
    boxes = (
        f"- [ ] {_prose(cause.title or cause.cause)}" + f" (<{cause.upstream}>)" * bool(cause.upstream)
        for _, cause in members
    )
    folds = (
        _folded(name, _prose(cause.cause), block(scripts[name], "python"))
        for name, cause in members
        if name in scripts
    )
    parts = [
        f"# {form.prefix}{_prose(fix.title)}",
        f"### {form.cause}",
        _prose(fix.change),
        _places(fix.where),
        "\n".join(boxes),
        f"### {form.script}",
        "Each script fails without that change, and passes with it.",
        *folds,
        *([f"### {form.versions}", block("\n".join(versions), "text")] if versions else []),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _folded(summary: str, *parts: str) -> str:
    return "\n\n".join([f"<details><summary>{summary}</summary>", *parts, "</details>"])


def _places(where: Sequence[str]) -> str:
    places = [f"`{name}` in `{file}`" for file, _, name in (place.partition("::") for place in where)]
    return f"See {' and '.join(places)}." if places else ""


def _printed(shown: Shown) -> str:
    if not (output := shown.output).strip():
        return f"The script prints nothing, and {shown.ending}."
    if len(output) > _LONGEST_OUTPUT:
        half = _LONGEST_OUTPUT // 2
        output = f"{output[:half]}\n[{len(output) - 2 * half:,} characters left out]\n{output[-half:]}"
    text, count = block(output, "text"), len(output.splitlines())
    if count > _LINES_SHOWN_OPEN:
        text = _folded(f"{count} lines", text)
    return f"The script prints this, and {shown.ending}:\n\n{text}"


def _prose(text: str) -> str:
    """As Markdown on one line, in which only the backticks keep a meaning."""
    parts = re.split("`([^`]+)`", " ".join(text.split()))
    return "".join(f"`{part}`" if n % 2 else _MARKUP.sub(r"\\\g<0>", part) for n, part in enumerate(parts))
