"""PyMC's distributions: their formulas, their pins and their table. `nox -s samplers` adds PyMC itself."""

from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import pytensor
import pytensor.tensor as pt
import pytest
import scipy.stats
from helpers import InProcess, harness, row, rows_in, run_of, statuses, write
from msgspec.structs import replace
from pytensor.compile.builders import OpFromGraph
from pytensor.compile.mode import Mode

from conformance._data.errors import UsageError
from conformance._data.graph import Argument, Graph, Program, Sample
from conformance._data.locations import CATALOG
from conformance._data.row import Topic
from conformance._judging.imitations import with_faults
from conformance._judging.trial import Trial
from conformance._ledger.drafting import combined, support_text
from conformance._ledger.matching import Ledger
from conformance._pymc.laws import exact
from conformance._pymc.laws.named import law_named
from conformance._pymc.laws.table import Distribution, at, positive
from conformance._reports import distributions
from conformance._reports.columns import columns_of
from conformance._reports.explanation import warnings_of
from conformance._sources.catalog import loading as catalog
from conformance._sources.catalog.selection import Selection, select

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::DeprecationWarning")
with_pymc = pytest.mark.skipif(not find_spec("pymc"), reason="it needs PyMC")
GAMMA = "continuous.Gamma_logcdf[plain]"


def of(distribution, quantity, status="pass", backend="jax", **fields):
    topic = Topic(distribution, quantity)
    return row(f"{distribution}_{quantity}", status, backend, topic=topic, tier="full", **fields)


def beside_pymc(run, version="6.5.0"):
    packages = run.environment.packages | {"pymc": version}
    return replace(run, environment=replace(run.environment, packages=packages))


def test_the_exact_answers_are_scipys():
    gamma = Distribution(
        "Gamma",
        {"a": positive(2.5)},
        {"ordinary": at(0.5)},
        law=lambda a: law_named("Gamma", alpha=a, beta=1.0),
        free="interval",
    )
    x, q, free, like = (
        np.array([0.5, 40.0]),
        np.array([0, 1e-9, 0.7, 1, 2]),
        np.array([-1.0]),
        scipy.stats.gamma(2.5),
    )
    terms, in_a, in_free = exact.log_density_and_gradient(gamma, {"a": np.log(2.5)}, x, free)
    np.testing.assert_allclose(terms, like.logpdf(x), rtol=1e-14)
    np.testing.assert_allclose(in_a, 2.5 * (np.log(x).sum() - 1 - 3 * scipy.special.psi(2.5)), rtol=1e-13)
    np.testing.assert_allclose(in_free, 2.5 - np.exp(free), rtol=1e-14)
    np.testing.assert_allclose(exact.of_law("logcdf", gamma, {"a": 2.5}, x), like.logcdf(x), rtol=1e-12)
    np.testing.assert_allclose(exact.icdf(gamma, {"a": 2.5}, q), like.ppf(q), rtol=1e-13)
    assert exact.log_density_and_gradient(gamma, {"a": 0.0}, -x, free)[0].tolist() == [-np.inf] * 2


def judged(program, values, **about):
    """The verdict on a backend that computes the graph as written."""
    sample = Sample("only", tuple(map(Argument.of, values)))
    graph = Graph("graph", SimpleNamespace(build=lambda: program, content_key=None), (sample,), **about)
    return Trial(graph, InProcess(), with_reference=False).row("cvm").status


@pytest.mark.parametrize(
    ("x", "stable", "status"),
    [
        (-3.0, "roughly", "pass"),
        (-7.0, "roughly", "inconclusive"),
        (-9.0, "roughly", "wrong_value"),
        (-9.0, False, "inconclusive"),
    ],
)
def test_lost_digits_excuse_no_gross_error_of_a_distribution(x, stable, status):
    value = pt.dscalar()
    program = Program([value], [pt.log(1 + pt.erf(value / np.sqrt(2)))])
    program.expect = lambda values: [np.log(2) + scipy.stats.norm.logcdf(values[0])]
    assert judged(program, [np.array(x)], stable=stable) == status


@pytest.mark.parametrize(("scale", "status"), [(1.0, "pass"), (1.2, "wrong_value")])
def test_draws_are_held_to_scipys_even_where_every_backend_agrees(scale, status):
    def sampler(_):
        yield from ([one] for one in scipy.stats.norm.rvs(size=(1000, 48), random_state=1))

    rng = pytensor.shared(np.random.default_rng(0))
    program = Program([rng], [pt.random.normal(0, scale, size=48, rng=rng)], sampler=sampler)
    assert judged(program, [np.random.default_rng(0)]) == status


def test_a_known_fault_is_imitated_inside_a_distribution_that_is_made_of_others():
    rng, p = pytensor.shared(np.random.default_rng(0)), pt.dvector()
    inner = rng.type()
    mixture = OpFromGraph([inner, p], pt.random.categorical(p, size=4000, rng=inner).owner.outputs)
    imitated, applies = with_faults(
        Program([rng, p], [mixture(rng, p)[1]]), ("categories_are_drawn_by_odds",)
    )
    draws = pytensor.function([p], imitated.outputs[0], mode=Mode("py", None))([0.25, 0.75])
    assert applies and draws.mean() == pytest.approx(0.9, abs=0.02)


def test_a_case_that_needs_an_absent_package_is_not_run_and_the_summary_says_why(cli):
    text = """
        from conformance import case, floats

        @case(needs="no-such-package")
        def absent(x=floats(2)):
            import no_such_package
    """
    output = cli("run", write("mine.py", text), "-b", "cvm")[1]
    assert statuses(backend="cvm") == {"mine.absent[plain]": "not_run"}
    assert (
        "1 graph was not run: the case needs the package no-such-package, which is not installed." in output
    )


def test_values_kept_for_one_release_of_pymc_are_not_used_for_another(monkeypatch):
    def key(version):
        monkeypatch.setattr(catalog, "_version_of", lambda _: version)
        return select(Selection(ids=[GAMMA]))[0].content_key

    assert key("6.5.0") == key("6.5.0") != key("6.5.1")


def test_they_are_listed_but_belong_to_no_op(cli):
    assert GAMMA in cli("list", "--full", "-k", "pymc/")[1].split()
    assert not any(graph.path.parent == CATALOG / "pymc" for graph in select(Selection(full=True)))
    assert GAMMA not in cli("list", "-k", "gamma", "--op", "GammaInc")[1].split()


ENTRIES = """
    [[known]]
    id = "pymcs"
    cause = "Only PyMC meets it."
    symptom = [{ backends = ["jax"], status = "error", covers = { Beta_logp = ["*"] } }]

    [[known]]
    id = "shared"
    cause = "Any graph may meet it."
    symptom = [{ backends = ["jax"], status = "error", covers = { Beta_logp = ["*"], plain = ["*"] } }]
"""
PLAIN = row("plain", tier="full")
WITHOUT = run_of(
    [
        PLAIN,
        of("Beta", "logp", "not_run", message="no PyMC"),
        of("Beta", "icdf", "not_run", message="no PyMC"),
    ]
)
WITH = beside_pymc(run_of([of("Beta", "logp"), of("Beta", "icdf", "unsupported")]))


def pinned(runs, environment):
    pin = write("pin.toml", support_text(combined(runs, "jax"), "jax", "full"))
    return Ledger(environment, [pin, write("known.toml", ENTRIES)], shipped=False)


def test_a_pin_binds_the_distributions_only_if_a_run_of_them_went_into_it():
    declined = [of("Beta", quantity, "unsupported") for quantity in ("logp", "icdf")]

    def lost(runs, version="6.5.0"):
        ledger = pinned(runs, beside_pymc(WITHOUT, version).environment)
        return [ledger.annotate(one).lost_support for one in declined]

    assert lost([WITHOUT, WITH]) == [True, False]
    assert lost([WITHOUT]) == lost([WITHOUT, WITH], "6.4.0") == [False, False]
    with pytest.raises(UsageError, match="do not combine"):
        combined([WITHOUT, run_of([], pytensor="3.3.0")], "jax")


def test_what_is_stale_with_and_without_pymc():
    def stale(run):
        return {s.id: s.fails for s in pinned([WITHOUT, WITH], run.environment).stale([PLAIN, *run.results])}

    assert stale(WITHOUT) == {"shared": True}
    assert stale(WITH) == {"shared": True, "pymcs": True}
    assert stale(beside_pymc(WITH, "6.6.0")) == {"shared": True, "pymcs": False}


def test_a_run_with_pymc_fills_in_for_one_without():
    assert warnings_of([WITHOUT]) == ["2 graphs were not run: no PyMC."]
    assert warnings_of([WITHOUT, WITH]) == []
    assert distributions.table(columns_of([WITHOUT]), {}) == []


def test_a_cell_names_what_does_not_pass():
    def known(quantity, backend, sample, result):
        return of(
            "Beta",
            quantity,
            "wrong_value",
            backend,
            sample=sample,
            known=True,
            finding={"known": "it", "result": result},
        )

    rows = [
        *(
            of("Beta", "logp", backend="cvm"),
            known("autodiff", "cvm", "tails", 0),
            of("Beta", "icdf", backend="cvm"),
        ),
        *(
            known("logp", "jax", "tails", 2),
            known("autodiff", "jax", "ordinary", 0),
            of("Beta", "icdf", "unsupported"),
        ),
        of("Beta", "logp", "error", "mlx"),
    ]
    (line,) = distributions.table(columns_of([run_of(rows)]), {})
    assert line.quantities == ["logp", "gradient", "autodiff", "icdf"]
    assert line.cells == [
        {"passes": []},
        {"wrong": ["autodiff"], "edge": ["gradient"], "unsupported": ["icdf"]},
        {"new": ["logp", "gradient"], "not run": ["icdf"]},
    ]


@with_pymc
@pytest.mark.slow
def test_a_fault_planted_in_pymc_shows_in_each_quantity():
    """A sitecustomize makes PyMC's Exponential 20% too wide, on every backend alike."""
    plant = """
        import wrapt

        @wrapt.when_imported("pymc")
        def plant(pymc):
            dist = pymc.Exponential.dist
            pymc.Exponential.dist = lambda lam, **rest: dist(lam / 1.2, **rest)
    """
    words = (
        "run",
        "--full",
        "-k",
        "pymc/ and .Exponential_ and not logccdf and not icdf",
        "-b",
        "jax",
        "--timeout",
        "300",
    )
    assert harness(*words).returncode == 0 and set(statuses().values()) == {"pass"}
    folder = write("plant/sitecustomize.py", plant).parent
    assert harness(*words, PYTHONPATH=str(folder)).returncode == 1
    assert set(statuses().values()) == {"wrong_value"}
    assert {found["topic"]["quantity"] for found in rows_in().values()} == {
        "logp",
        "autodiff",
        "logcdf",
        "batched",
        "draws",
    }
