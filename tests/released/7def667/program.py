"""The Python calls, as the manual of this release showed them."""

import pymc as pm

from conformance import check_model

with pm.Model() as model:
    pm.ExGaussian("y", pm.Normal("mu"), 1, nu=0.04, observed=[2.0, 3.0])
    trace = pm.sample(20, tune=20, chains=1, random_seed=1, progressbar=False, nuts_sampler="pymc")

answer = check_model(model, trace, backends=["numba"], raises=False)
assert answer.passed is False and answer.keys() == {"logp", "dlogp", "draws"}
assert answer["dlogp"] == {"cvm": "pass", "numba": "pass"}
assert "the posterior CANNOT BE TRUSTED" in str(answer) and "<table" in answer._repr_html_()
try:
    check_model(model, backends=["numba"])
except AssertionError as error:
    assert "pymc-exgaussian-drops-a-small-nu" in str(error)
else:
    raise SystemExit("a known divergence has to raise")
