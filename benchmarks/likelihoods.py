"""Small sound models across PyMC's likelihoods, on which `check` must raise no false alarm."""

import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

MODEL = """\
import numpy as np, pymc as pm
rng = np.random.default_rng(0)
x = rng.normal(size=12)
real, positive = x + rng.normal(size=12), rng.gamma(2, size=12)
unit, counts = rng.beta(2, 3, 12), rng.poisson(2, 12)
with pm.Model() as model:
    eta, scale = pm.Normal("a") + pm.Normal("b") * x, pm.HalfNormal("scale") + 0.1
    pm.{}
"""
SAMPLE = """
import pymc as pm
free = [variable.name for variable in model.free_RVs]
options = dict(chains=2, cores=2, random_seed=1, progressbar=False, var_names=free)
pm.sample(30, tune=60, nuts_sampler="{}", model=model, **options)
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
SAMPLERS = ("nutpie", "numpyro", "pymc", "blackjax")


def timed(*words: object) -> tuple[float, subprocess.CompletedProcess[str]]:
    """In CPU seconds, of all its processes."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run([sys.executable, *map(str, words)], capture_output=True, text=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, done


def check(models: dict[str, str], sampler: str, out: Path) -> bool:
    """Whether the program that samples these models, one after another, exits 0."""
    script = out / "model.py"
    out.mkdir(parents=True, exist_ok=True)
    script.write_text("".join(text + SAMPLE.format(sampler) for text in models.values()), encoding="utf-8")
    words = ["-m", "conformance", "check", script, "--own-backend", "--out", out]
    seconds, done = timed(*words)
    print(f"{', '.join(models)} under {sampler}: exit {done.returncode} in {seconds:.0f} CPU seconds")
    for line in done.stdout.splitlines():
        if line.startswith(("Not checked", "The ", "model.py:")) and " " in line:
            print(f"  {line}")
    sys.stdout.flush()
    return not done.returncode


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("scripts", nargs="*", type=Path, help="scripts that each define `model`, in place of the 20")
    add("--sampler", action="append", choices=SAMPLERS, help="default: all")

    add("--out", type=Path, help="keep the reports there")
    options = parser.parse_args()
    models = {path.stem: path.read_text(encoding="utf-8") for path in options.scripts} or {
        likelihood.partition("(")[0]: MODEL.format(likelihood) for likelihood in LIKELIHOODS
    }
    # Several models share a program, since much of a small one's time goes to imports.
    names, size = list(models), 1 if options.scripts else 5
    batches = [{name: models[name] for name in names[n : n + size]} for n in range(0, len(names), size)]
    with tempfile.TemporaryDirectory() as folder:
        quiet = [
            check(batch, sampler, Path(options.out or folder, f"{next(iter(batch))}-{sampler}"))
            for batch in batches
            for sampler in options.sampler or SAMPLERS
        ]
    print(f"{quiet.count(False)} of {len(quiet)} programs did not exit 0.")
    return not all(quiet)


if __name__ == "__main__":
    sys.exit(main())
