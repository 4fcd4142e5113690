"""Exits non-zero while the py backend shows this fault: wrong shape."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.scan.op import Scan, ScanInfo

x = pt.tensor("x", dtype="int64", shape=())
x1 = pt.tensor("x1", dtype="float64", shape=(None, 3))
inner = pt.tensor(dtype="float64", shape=(3,))
info3 = ScanInfo(n_seqs=1, mit_mot_in_slices=(), mit_mot_out_slices=(), mit_sot_in_slices=(), sit_sot_in_slices=(), n_nit_sot=1, n_untraced_sit_sot=0, n_non_seqs=0, as_while=False)
outputs = [Scan([inner], [pt.cumsum(inner, axis=0)], info3)(x, x1, x)]

values = [
    np.array(0, "int64"),
    np.zeros((0, 3), "float64"),
]
f = pytensor.function([x, x1], outputs, mode=pytensor.compile.mode.Mode("py", "fast_run"))
got = np.array(f(*values)[0])
assert pt.tensor(dtype="float64", shape=(None, 3)).type.is_valid_value(got), got.shape
