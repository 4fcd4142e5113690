"""Exits non-zero while the py backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="float64", shape=(None,))
outputs = [pt.gammaln(x)]

values = [np.array([np.inf, -np.inf, -0.11084407294229504, -2.7782203968700894, 2.3399917704066135, -np.inf, -1.7437561903237688, np.inf, 0.5447164200904417, -np.inf, -2.0558862983342876, -2.4627433521488133, 2.730332498623124, -0.8539022582517752, -1.446424404607307, -1.1292404963821698, 0.09929338696241352, np.inf], "float64")]
f = pytensor.function([x], outputs, mode=pytensor.compile.mode.Mode("py", "fast_run"))
got = np.array(f(*values)[0])
expected = np.array([np.inf, np.inf, 2.2743072618216287, 0.06802182421567009, 0.178616923600991, np.inf, 1.0019576609767153, np.inf, 0.48926188774325174, np.inf, 2.144248425361559, -0.008508526163563845, 0.45919379876517796, 2.013504687457541, 0.9112411413091083, 2.013821233844656, 2.2601036541402424, np.inf], "float64")
np.testing.assert_allclose(got[1], expected[1], rtol=0, atol=1e-300)
