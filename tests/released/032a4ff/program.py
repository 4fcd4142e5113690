"""The Python calls, as the manual of this release showed them."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from conformance import check_graph, check_model

x = pt.dvector("x")
statuses = check_graph(pt.sort(x).cumsum(), {x: [3.0, 1.0, 2.0]}, backends=["py"])
assert statuses == {"cvm": "pass", "py": "pass"}

with pm.Model() as model:
    pm.Normal("y", 0, pm.HalfNormal("sigma"), observed=np.array([0.5, -1.0]))
statuses = check_model(model, [{"sigma": 0.7}, model.initial_point()], backends=["py"], timeout=60)
assert statuses["logp"] == statuses["dlogp"] == {"cvm": "pass", "py": "pass"}
