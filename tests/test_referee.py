"""The referee, its jitter and the comparison, in this process and with no backend."""

import numpy as np
import pytensor
import pytensor.tensor as pt
import pytest
from helpers import InProcess, environment, giving, graph_of, write
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from conformance._data.comparing import spread_of
from conformance._data.results import Results
from conformance._data.tolerance import RULES
from conformance._judging.referee.jitter import Jitter
from conformance._judging.trial import Trial
from conformance._ledger.drafting import draft
from conformance._ledger.matching import Ledger

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
x, y = pt.dvectors("x", "y")


class Refereed:
    def __init__(self, outputs, values):
        self.graph = graph_of(outputs, values)
        self.measured = InProcess().referee(self.graph).measurements["only"]
        self.written = [value.array for value in self.measured.unrewritten.values]

    @property
    def spread(self):
        return spread_of(self.written[0], [values[0].array for values in self.measured.jittered])

    def row(self, got, reference=None, backend="jax"):
        executor = InProcess(cvm=giving(*reference or self.written), jax=giving(*got))
        return Trial(self.graph, executor).row(backend)

    def statuses(self, compiled):
        """Of the reference, and of a backend that sides with it."""
        return [self.row([compiled], [compiled], backend).status for backend in ("cvm", "jax")]


def test_the_jitter_moves_a_result_by_a_few_ulps():
    assert 0 < Refereed(pt.exp(x), {x: [0.3]}).spread[0] < 1e-13


def test_the_jitter_leaves_alone_what_has_one_right_answer():
    assert not Refereed(pt.sort(x), {x: [0.3, 0.1]}).spread.any()
    assert not Refereed(x * y + x, {x: [3, 4], y: [5, 6]}).spread.any()


def test_the_jitter_shows_cancellation_and_thresholds_element_by_element():
    cancelled = Refereed((x + y) - y, {x: [0.1, 0.1], y: [0.5, 1e12]}).spread
    assert cancelled[0] < 1e-14 and cancelled[1] > 1e-5
    assert list(Refereed(pt.floor(x / y), {x: [0.2, 0.25], y: [0.1, 0.1]}).spread) == [1, 0]


@pytest.mark.parametrize(
    "total",
    [lambda n: x[[0, 0]].inc(n), lambda n: pt.add(x, n[:1], n[1:])],
    ids=["repeated increments", "three terms"],
)
def test_integers_that_cancel_in_a_sum_of_floats_may_be_added_first(total):
    refereed = Refereed(total(n := pt.ivector("n")), {x: [1.6], n: [2**31 - 1, 1 - 2**31]})
    assert refereed.written[0] != 1.6 and not refereed.row([np.array([1.6])]).diverges
    assert refereed.row([np.array([1.7])]).status == "wrong_value"


@pytest.mark.parametrize("is_input", [True, False])
def test_a_denormal_may_be_read_as_zero_where_it_is_widened(is_input):
    given = pt.fvector("given") if is_input else x
    refereed = Refereed(given.astype("float32") + y, {given: [1e-42, 1e-36], y: [0, 0]})
    (written,) = refereed.written
    assert refereed.row([written * [0, 1]]).status == "pass"
    assert refereed.row([written * [1, 0]]).status == "wrong_value"


@pytest.mark.parametrize("nested", [False, True])
def test_the_jitter_reaches_into_a_scan(nested):
    """Near 1, tanh does not move with its input, and yet its last digit may differ."""

    def slopes(values):
        return pytensor.scan(lambda v: 1 - pt.tanh(v) ** 2, [values], return_updates=False)

    output = pytensor.scan(slopes, [x[None]], return_updates=False)[0] if nested else slopes(x)
    refereed = Refereed(output, {x: [0.5, 12.0]})
    (written,) = refereed.written
    assert not refereed.row([written + np.array([0, 2.3e-16])]).diverges
    for error in ([1e-11, 0], [0, 1e-11]):
        assert refereed.row([written + error]).status == "wrong_value"


def test_only_the_elements_downstream_of_an_overflow_are_doubted():
    measured = Refereed(pt.tanh(pt.exp(x)) + pt.tanh(pt.log(y)), {x: [1, 800, 1], y: [1, 1, 0]}).measured
    assert list(measured.through_non_finite[0]) == [False, True, True]
    assert list(measured.through_overflow[0]) == [False, True, False]


def test_a_wrong_element_beside_an_overflow_convicts_the_reference():
    assert Refereed(pt.arccosh(pt.cosh(x)), {x: [-2, 800]}).statuses([-2.0, 800.0]) == ["wrong_value"] * 2


@pytest.mark.parametrize(
    ("output", "value"), [(pt.log(x * y), 0), (pt.exp(-x * y), np.inf), (x * y + 1, np.inf)]
)
def test_a_nan_that_a_rewrite_brings_in_is_wrong(output, value):
    assert Refereed(output, {x: [value], y: [1.5]}).statuses([np.nan]) == ["wrong_value"] * 2


def test_a_nan_in_place_of_an_overflow_is_left_open():
    assert Refereed(pt.exp(x) - y, {x: [800], y: [1.5]}).statuses([np.nan]) == ["inconclusive"] * 2


def test_many_digits_convict_a_reference_that_is_wrong_behind_an_overflow():
    assert Refereed(pt.arccosh(pt.cosh(x)), {x: [-800]}).statuses([-800.0]) == ["wrong_value"] * 2


def test_siding_with_a_reference_in_doubt_is_no_pass():
    assert Refereed(pt.exp(pt.log(x)), {x: [-2]}).statuses([-2.0]) == ["inconclusive"] * 2


def test_a_stabilised_result_is_shown_right_in_many_digits():
    softplus = Refereed(pt.log(1 + pt.exp(x))[::-1].sum(), {x: [800, 900]})
    assert softplus.statuses(1700.0) == ["pass"] * 2
    assert softplus.row([1800.0], [1700.0]).status == "wrong_value"
    assert softplus.row([np.inf], [1700.0]).status == "wrong_value"


GRAPHS = [
    [x + y, pt.argsort(x)],
    [pt.exp(x) / y, pt.outer(x, y), x > y],
    [pt.log(1 + pt.exp(x)), pt.cumsum(x)],
    [pt.linalg.solve(pt.diag(y) + 1, x), pt.gammaln(y).astype("float32")],
]
LOST_DIGITS = """
    [[known]]
    id = "digits"
    cause = "Loses digits."
    [[known.symptom]]
    backends = ["jax"]
    status = "wrong_value"
    max_error = 1e-6
    covers = { graph = ["*"] }
    """


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    st.sampled_from(GRAPHS),
    st.lists(st.sampled_from([-3.1, 0, 0.7, 800, 1e12, np.inf, np.nan]), min_size=3, max_size=3),
    st.data(),
)
@pytest.mark.slow
def test_a_gross_error_in_any_element_is_neither_a_pass_nor_known(outputs, values, data):
    refereed = Refereed(outputs, {x: values, y: [0.5, 1.5, 2.25]})

    def with_error(arrays, size):
        arrays = [array.copy() for array in arrays]
        array = data.draw(st.sampled_from(arrays)).reshape(-1)
        n = data.draw(st.integers(0, array.size - 1))
        finite = np.abs(array[np.isfinite(array)].astype("float64"))
        # In a solve, each element is computed from the largest.
        scale = 1 + (
            finite.max(initial=0) if outputs is GRAPHS[-1] else np.nan_to_num(abs(float(array[n])), posinf=0)
        )
        array[n] = not array[n] if array.dtype == bool else size * scale
        return arrays

    def catalog_row(arrays):
        return replace(refereed.row(arrays), matched_by_signature=False)

    if refereed.measured.unrewritten.failure:
        return
    first = with_error(refereed.written, 100)
    assert catalog_row(first).status != "pass"
    if not catalog_row(first).findings:
        return
    drafted = draft(Results(1, environment(), [catalog_row(first)])).replace(
        'cause = ""', 'cause = "Planted."'
    )
    ledger = Ledger(
        environment(), [write("drafted.toml", drafted), write("digits.toml", LOST_DIGITS)], shipped=False
    )
    assert ledger.annotate(catalog_row(first)).findings[0].known not in (None, "digits")
    second = ledger.annotate(catalog_row(with_error(first, -7000)))
    same_answers = [f.answer for f in second.findings] == [f.answer for f in catalog_row(first).findings]
    assert second.known == same_answers


@pytest.mark.parametrize("shape", [(), (1, 1), (3,)])
@pytest.mark.parametrize(("number", "moves"), [(0.3, True), (3.0, False), (np.inf, False)])
def test_a_single_number_is_disturbed_as_one_in_an_array_is(shape, number, moves):
    value = np.full(shape, number)
    noisy = Jitter(narrow=False, seed=1, sign=1)._noisy(value, "special", False, spare_whole=True)
    assert (noisy.shape, noisy.dtype) == (shape, value.dtype)
    if moves:
        share = np.abs(noisy / number - 1) / RULES["special"].tolerance("float64")
        assert np.all((share > 0.49) & (share < 1.01))
    else:
        np.testing.assert_array_equal(noisy, value)
