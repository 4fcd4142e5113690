"""A state-space model of pymc-extras: one level, read by two gauges with a gap."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc_extras.statespace.core import PyMCStateSpace


class Level(PyMCStateSpace):
    param_names, state_names, shock_names, observed_states = ["step"], ["level"], ["shock"], ["one", "other"]

    def make_symbolic_graph(self) -> None:
        self.ssm["state_cov"] = pt.eye(1) * self.make_and_register_variable("step", shape=()) ** 2
        self.ssm["transition"] = self.ssm["selection"] = np.eye(1)
        self.ssm["design"], self.ssm["obs_cov"] = np.array([[1.0], [0.6]]), np.diag([0.1, 0.3])
        self.ssm["initial_state_cov"] = 2 * np.eye(1)


readings = np.array([[0.2, 0.3], [0.7, np.nan], [0.5, 0.1], [1.3, 0.9], [1.1, 0.8]])
with pm.Model():
    pm.HalfNormal("step")
    Level(k_endog=2, k_states=1, k_posdef=1, verbose=False).build_statespace_graph(readings)
    pm.sample(60, tune=80, chains=1, random_seed=1, progressbar=False)
