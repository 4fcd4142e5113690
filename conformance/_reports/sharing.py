"""A row of a user's program, without the user's data. What stays: shapes, dtypes and the element at fault."""

import re

from msgspec.structs import replace

from conformance._data import answers
from conformance._data.finding import Finding
from conformance._data.row import Row
from conformance._data.variables import Edit, Judged

FILE_NAME = "your-data.txt"
HEADING = "This file holds values of your data, which the report leaves out. Do not share it unless you may."

_NUMBER = r"[-+]?(?:\d[\d.]*(?:e[-+]?\d+)?|nan|inf|True|False)"
# As NumPy or Python prints two numbers or more. An index follows a name, and a shape is in parentheses.
_ARRAY = re.compile(rf"(?<![\w\]])\[[\[\s]*{_NUMBER}(?:[\s,\[\]]+(?:{_NUMBER}|\.\.\.))+[\s,\]]*")
# In a printed graph, a constant that is an array, cut short or not, with or without a name.
_CONSTANT = re.compile(
    r"(^|─ |\{|\w)\[(?!id )[^{}]*?\](?=\}? \[id \w+\] <(?:Vec|Mat|Ten|Spa|XTe))", re.MULTILINE
)


def without_data(row: Row) -> Row:
    # What a variable's judges say has no array in it but the posterior's.
    told = (lambda text: text) if row.judged else _without_arrays
    private = row.reproducer_has_users_data
    return replace(
        row,
        message=row.message and told(row.message),
        findings=[replace(_of_finding(finding), message=told(finding.message)) for finding in row.findings],
        undecided={sample: _without_arrays(reason) for sample, reason in row.undecided.items()},
        unverified={role: _without_arrays(reason) for role, reason in row.unverified.items()},
        judged=row.judged and _of_variable(row.judged),
        notes=list(map(_without_arrays, row.notes)),
        graph=row.graph and _CONSTANT.sub(r"\1[...]", row.graph),
        inputs={
            sample: {name: _type_in(shown) for name, shown in given.items()}
            for sample, given in row.inputs.items()
        },
        reproducer_source=None if private else row.reproducer_source,
        reproducer_output=None if private else row.reproducer_output,
        reproduced=_of_finding(row.reproduced) if private and row.reproduced else row.reproduced,
    )


def _of_variable(judged: Judged) -> Judged:
    """A call may spell its data out."""
    edit = judged.edit
    return replace(
        judged, edit=edit and Edit(edit.line, _without_arrays(edit.old), _without_arrays(edit.new))
    )


def _of_finding(finding: Finding) -> Finding:
    is_of_draws = finding.histogram is not None
    return replace(
        finding,
        expected=finding.expected if is_of_draws else _if_single(finding.expected),
        got=finding.got if is_of_draws else _if_single(finding.got),
        elements=finding.elements[:1],
        answer=finding.answer and answers.with_one_value(finding.answer, finding.index),
    )


def _if_single(shown: str | None) -> str | None:
    """Of what `show` gives, for one result or several."""
    if shown is None or "[" not in shown:
        return shown
    return "\n".join(map(_type_in, re.findall(r"^[a-z]+\d* .*", shown, re.MULTILINE)))


def _type_in(shown: str) -> str:
    """A sparse matrix has its arrays on the first line too."""
    return shown.partition("\n")[0].partition(" data=")[0]


def _without_arrays(text: str) -> str:
    return _ARRAY.sub("[...] ", text)
