"""The report and the comparison, each as one file that opens offline."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import jinja2
import msgspec
from markupsafe import Markup

from conformance._data.causes import Cause, Fix
from conformance._data.files import write_report
from conformance._data.results import Results
from conformance._reports import cause_list, page_data
from conformance._reports.columns import STANDINGS, columns_of, missing_shards
from conformance._reports.comparison import Comparison
from conformance._reports.explanation import warnings_of
from conformance._reports.foreword import Foreword

FILE_NAME = "index.html"
_TEMPLATES = Path(__file__).with_name("templates")


@cache
def templates() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(_TEMPLATES)
    environment = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.globals |= {"cause_list": cause_list, "fixes": ()}
    environment.filters["prose"] = _prose
    return environment


def _prose(text: str) -> Markup:
    """Backticks mark code."""
    parts = re.split("`([^`]+)`", text)
    return Markup().join(Markup("<code>{}</code>").format(p) if n % 2 else p for n, p in enumerate(parts))


def write(runs: Sequence[Results], folder: Path, forewords: Sequence[Foreword] = ()) -> None:
    write_report(folder / FILE_NAME, page(runs, forewords).encode())


def page(runs: Sequence[Results], forewords: Sequence[Foreword] = ()) -> str:
    columns, conclusions = columns_of(runs), [run.conclusion for run in runs]
    causes = {name: cause for run in runs for name, cause in run.causes.items()}
    data = page_data.of_report(runs, columns, causes)
    return (
        templates()
        .get_template("report.html")
        .render(
            runs=runs,
            columns=columns,
            causes=causes,
            standings=STANDINGS,
            has_distributions=bool(data["distributions"]["lines"]),
            graph_count=len(data["graphs"]),
            new=sum(column.counts["new"] for column in columns),
            known=sum(column.counts["known"] for column in columns),
            sound=not missing_shards(runs) and all(one.is_green for one in conclusions),
            forewords=forewords,
            wrong_program=any(one.own_graph_diverges for one in conclusions),
            warnings=warnings_of(runs),
            absent=sorted({name for run in runs for name in run.run.absent} - {c.backend for c in columns}),
            data=_embedded(data),
        )
    )


def causes_page(
    causes: Mapping[str, Cause], fixes: Sequence[Fix], texts: Mapping[str, Mapping[str, str]]
) -> str:
    """`texts` hold each cause's `report` and `test`, and each fix's `checklist`."""
    return (
        templates()
        .get_template("causes_page.html")
        .render(causes=causes, fixes=fixes, data=_embedded({"texts": texts}))
    )


def changes(comparison: Comparison) -> str:
    data = _embedded(page_data.of_comparison(comparison))
    template = templates().get_template("compare.html")
    return template.render(comparison=comparison, data=data)


def _embedded(data: page_data.Json) -> Markup:
    # With no "<" in it, no text can close the script element.
    return Markup(msgspec.json.encode(data).decode().replace("<", "\\u003c"))
