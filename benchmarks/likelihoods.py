"""Small sound models across PyMC's likelihoods, on which `check` must raise no false alarm."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

OPENING = """\
import numpy as np, pymc as pm
rng = np.random.default_rng(0)
x = rng.normal(size=12)
real, positive = x + rng.normal(size=12), rng.gamma(2, size=12)
unit, counts = rng.beta(2, 3, 12), rng.poisson(2, 12)
with pm.Model():
    eta, scale = pm.Normal("a") + pm.Normal("b") * x, pm.HalfNormal("scale") + 0.1
    pm.{likelihood}
    pm.sample(30, tune=60, chains=2, cores=2, nuts_sampler="{sampler}", random_seed=1, progressbar=False)
"""
LIKELIHOODS = (
    "Normal('y', eta, scale, observed=real)",
    "StudentT('y', nu=3 + scale, mu=eta, sigma=scale, observed=real)",
    "Laplace('y', eta, scale, observed=real)",
    "Cauchy('y', eta, scale, observed=real)",
    "Gumbel('y', eta, scale + 1, observed=real)",
    "SkewNormal('y', mu=eta, sigma=1 + scale, alpha=scale, observed=real)",
    "LogNormal('y', eta, scale, observed=positive)",
    "Gamma('y', scale, pm.math.exp(eta), observed=positive)",
    "Weibull('y', scale, pm.math.exp(eta), observed=positive)",
    "Wald('y', mu=pm.math.exp(eta), lam=scale, observed=positive)",
    "Beta('y', mu=pm.math.sigmoid(eta), nu=scale + 1, observed=unit)",
    "VonMises('y', eta, scale, observed=unit)",
    "Bernoulli('y', logit_p=eta, observed=real > 0)",
    "Binomial('y', 9, logit_p=eta, observed=counts)",
    "Poisson('y', pm.math.exp(eta), observed=counts)",
    "NegativeBinomial('y', mu=pm.math.exp(eta), alpha=scale, observed=counts)",
    "ZeroInflatedPoisson('y', 0.8, pm.math.exp(eta), observed=counts)",
    "BetaBinomial('y', n=9, alpha=scale, beta=pm.math.exp(eta), observed=counts)",
    "NormalMixture('y', [0.3, 0.7], [-eta[0], eta[1]], scale, observed=real)",
    "MvNormal('y', eta[:3], scale * np.eye(3) + 0.5, observed=real.reshape(4, 3))",
)
BACKEND_OF = {"nutpie": "numba", "numpyro": "jax", "pymc": "numba", "blackjax": "jax"}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--all", action="store_true", help="each model under every sampler, not under one in turn"
    )
    parser.add_argument("--out", type=Path, help="keep the reports there")
    options, samplers, alarms = parser.parse_args(), list(BACKEND_OF), 0
    with tempfile.TemporaryDirectory() as folder:
        for n, likelihood in enumerate(LIKELIHOODS):
            for sampler in samplers if options.all else [samplers[n % len(samplers)]]:
                name, started = f"{likelihood.partition('(')[0]}-{sampler}", time.monotonic()
                script = Path(folder, "model.py")
                script.write_text(OPENING.format(likelihood=likelihood, sampler=sampler), encoding="utf-8")
                words = [
                    "check",
                    script,
                    "-b",
                    BACKEND_OF[sampler],
                    "--out",
                    Path(options.out or folder, name),
                ]
                done = subprocess.run(
                    [sys.executable, "-m", "conformance", *map(str, words)], capture_output=True, text=True
                )
                told = [
                    line
                    for line in done.stdout.splitlines()
                    if line.startswith(("Not checked", "The ", BACKEND_OF[sampler]))
                ]
                print(
                    f"{name}: exit {done.returncode} in {time.monotonic() - started:.0f} s",
                    *told,
                    sep="\n  ",
                    flush=True,
                )
                alarms += bool(done.returncode)
    print(f"{alarms} did not exit 0.")
    return bool(alarms)


if __name__ == "__main__":
    sys.exit(main())
