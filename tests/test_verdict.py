import re
import sys

import numpy as np
import pytest
from helpers import ROOT, command
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from conformance._data.comparing import Band
from conformance._data.graph import Argument
from conformance._data.observation import DeclaredResult
from conformance._judging.verdict.table import OF_VARIABLES, TABLE

seeded = settings(derandomize=True, max_examples=50, deadline=None, database=None)


def is_wrong(got, expected, kind="elementary"):
    got, expected = np.array(got), np.array(expected)
    promise = DeclaredResult("output", expected.dtype.name, (None,), kind=kind)
    return not Band.around(expected, None, promise).allows(got).all()


@pytest.mark.parametrize(
    ("got", "expected"),
    [
        ([np.nan], [1.0]),
        ([1.0], [np.nan]),
        ([np.inf], [-np.inf]),
        ([1e308], [np.inf]),
        ([2**63 - 1], [2**63 - 2]),
        ([True], [False]),
        ([1e-30, 1.0], [2e-30, 1.0]),
        ([1 + 1e-12], [1.0]),
    ],
)
def test_these_differ(got, expected):
    assert is_wrong(got, expected)


def test_linear_algebra_is_judged_by_the_norm():
    assert not is_wrong([1e-17, 1.0], [0.0, 1.0], "linear_algebra")
    assert is_wrong([1e-9, 1.0], [0.0, 1.0], "linear_algebra")


@seeded
@given(arrays("float64", array_shapes(max_dims=1)))
def test_any_array_agrees_with_itself(values):
    assert not is_wrong(values, values)


@seeded
@given(st.permutations(range(3)), st.tuples(*[st.sampled_from([1, -1, 2, -2])] * 3))
def test_an_argument_keeps_its_values_and_layout(order, steps):
    view = np.arange(192.0).reshape(4, 6, 8).transpose(order)[tuple(slice(None, None, s) for s in steps)]
    copy = Argument.of(view).fresh()
    assert np.array_equal(copy, view) and not np.shares_memory(copy, view)
    assert (copy.flags.c_contiguous, copy.flags.f_contiguous) == (
        view.flags.c_contiguous,
        view.flags.f_contiguous,
    )
    assert np.array_equal(np.sign(copy.strides), np.sign(view.strides))


@pytest.mark.parametrize(
    "module", ["_judging.verdict.row", "_judging.judges.panel", "_fronts.cli.reports", "_fronts.cli.bisect"]
)
def test_it_works_without_pytensor(module):
    done = command(
        [sys.executable, "-c", f"import sys; sys.modules['pytensor'] = None; import conformance.{module}"]
    )
    assert done.returncode == 0, done.stderr


def test_the_manual_prints_the_table_that_the_code_uses():
    manual = (ROOT / "docs/verdicts.md").read_text(encoding="utf-8")
    manual = re.sub(r"\[(.*?)\]\(.*?\)", r"\1", manual)
    printed = re.findall(r"^\| \d+ \| (.+) (convict|confirm|doubt)s? \|", manual, re.MULTILINE)
    named = ("a judge of a model's variable" if judge in OF_VARIABLES else str(judge) for judge, _ in TABLE)
    assert printed == [*dict.fromkeys(zip(named, (word.removesuffix("s") for _, word in TABLE), strict=True))]
    assert [judge for judge in OF_VARIABLES if f"| {judge} |" not in manual] == []
