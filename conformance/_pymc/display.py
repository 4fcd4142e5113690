"""The answer about a model, for a page, a terminal or a notebook."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import jinja2
from markupsafe import Markup

from conformance._data.results import Results
from conformance._data.row import Row
from conformance._data.standing import Standing
from conformance._pymc import trust
from conformance._pymc.answer import Answer
from conformance._pymc.plot import plot_of
from conformance._reports import html
from conformance._reports.foreword import Foreword

_STYLES = {Standing.TRUSTED: "bold green", Standing.COMPUTED: "bold yellow"}


def foreword_of(results: Results) -> Foreword:
    answer = Answer.of(results.results, results.causes, results.run.unchecked)
    paragraphs: list[tuple[str, str | None]] = []
    for verdict in answer.verdicts:
        paragraphs.append((str(verdict), _STYLES.get(verdict.standing, "bold red")))
        paragraphs += [(f"  {verdict.convergence}", None)] * bool(verdict.convergence)
    if answer.variables:
        paragraphs.append((f"\n{answer.of_variables}\n", None))
    paragraphs += [(paragraph, None) for paragraph in answer.details]
    page = _template("answer.html").render(answer=answer, linked=True)
    return Foreword(Markup(page), paragraphs, of_model=bool(answer.variables))


def for_notebook(answer: Answer, rows: Sequence[Row]) -> str:
    return _template("trust.html").render(answer=answer, linked=False, standings=trust.table(rows))


@cache
def _template(name: str) -> jinja2.Template:
    environment = html.templates().overlay(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates"))
    )
    return environment.get_template(name, globals={"plot_of": plot_of})
