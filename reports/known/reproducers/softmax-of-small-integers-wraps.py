"""Exits non-zero while the cvm backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="uint8", shape=(None, None))
outputs = [pt.special.softmax(x, axis=1)]

values = [np.array([[9, 11, 1, 5, 2], [6, 7, 3, 8, 12], [10, 4, 9, 11, 1]], "uint8")]
f = pytensor.function([x], outputs, mode=pytensor.compile.mode.Mode("cvm", "fast_run"))
got = np.array(f(*values)[0])
expected = np.array(
    [
        [0.118925594, 0.8787479, 3.989509e-05, 0.0021781982, 0.000108446104],
        [0.0024120454, 0.006556619, 0.00012008866, 0.017822737, 0.9730885],
        [0.24457273, 0.0006062352, 0.08997328, 0.6648176, 3.0182671e-05],
    ],
    "float32",
)
np.testing.assert_allclose(got, expected, rtol=0, atol=4e-06)
