"""Programs that run PyMC's steps, its trace and its forward sampling, and what is known of their results.

Each has a posterior in closed form, and leaves in `off` the names of those results that are wrong.
"""

# By program: the files of PyMC's in which its faults are planted.
FILES = {
    "NUTS": [f"step_methods/hmc/{name}.py" for name in ("nuts", "base_hmc", "integration", "quadpotential")],
    "Metropolis": ["step_methods/metropolis.py", "step_methods/arraystep.py"],
    "Slice": ["step_methods/slicer.py"],
    "forward": [
        "sampling/forward.py",
        "stats/log_density.py",
        "backends/ndarray.py",
        "backends/arviz.py",
        "blocking.py",
    ],
}
_MODEL = """\
import numpy as np, pymc as pm
data = np.array([0.4, 1.9, 1.1])
with pm.Model() as model:
    mu, rate = pm.Normal("mu", 0, 1, shape=2), pm.Gamma("rate", 4, 1)
    pm.Deterministic("gap", mu[0] - rate)
    pm.Normal("y", mu[0], 1, observed=data)
    pm.Poisson("n", rate, observed=[3, 5])
"""
_SAMPLING = """\
    trace = pm.sample({draws}, tune=200, chains=2, cores=1, step=pm.{step}, random_seed=1, progressbar=False)
"""
_FORWARD = """\
    pm.compute_log_likelihood(trace, progressbar=False)
    prior = pm.sample_prior_predictive(500, random_seed=1)
    again = pm.sample_posterior_predictive(trace, random_seed=1, progressbar=False)
"""
PROGRAMS = {
    "NUTS": _MODEL + _SAMPLING.format(draws=700, step="NUTS()"),
    "Metropolis": _MODEL + _SAMPLING.format(draws=2500, step="Metropolis()"),
    "Slice": _MODEL + _SAMPLING.format(draws=700, step="Slice()"),
    "forward": _MODEL + _SAMPLING.format(draws=300, step="Slice()") + _FORWARD,
}
# A result is wrong beyond 5 standard errors. Chains that mix too badly to have those are told apart.
ORACLE = """
import arviz_stats as arviz, scipy
sys.settrace(None)
off, posterior = [], trace.posterior
free = posterior.to_dataset()[["mu", "rate"]]
mixes = float(arviz.ess(free).to_array().min()) > 100 and float(arviz.rhat(free).to_array().max()) < 1.1
mixes = mixes and not np.any(trace.sample_stats.get("diverging", 0))

def hold(name, scores, independent=False):
    for values, right in ((scores, 0), (scores**2, 1)):
        size = values.size if independent else min(values.size, float(arviz.ess(values, method="mean")))
        if not abs(values.mean() - right) < max(5 * values.std() / size**0.5, 0.1):
            off.append(name)

mu, rate, first = posterior["mu"].values, posterior["rate"].values, posterior["mu"].values[..., :1]
hold("mu", (mu[..., 0] - data.sum() / 4) * 2)
hold("mu", mu[..., 1])
hold("rate", (rate - 4) / (12 / 9) ** 0.5)
off += ["gap"] * (not np.allclose(posterior["gap"], mu[..., 0] - rate))
if "lp" in trace.sample_stats:
    right = -(mu**2).sum(-1) / 2 - ((data - first) ** 2).sum(-1) / 2 + 12 * np.log(rate) - 3 * rate
    off += ["lp"] * (not np.ptp(trace.sample_stats["lp"].values - right) < 0.01)
if "again" in globals():
    terms = scipy.stats.norm.logpdf(data, first)
    off += ["log_likelihood"] * (not np.allclose(trace.log_likelihood["y"], terms))
    hold("predictive", again.posterior_predictive["y"].values - first, True)
    hold("prior", prior.prior_predictive["y"].values - prior.prior["mu"].values[..., :1], True)
    hold("prior", prior.prior["mu"].values, True)
"""
