"""Exits non-zero while PyTorch's QR in mode 'r' drops the rows of zeros."""

import numpy as np
import pytensor
import pytensor.tensor as pt
import scipy.linalg

a = pt.dmatrix("a")
f = pytensor.function([a], pt.linalg.qr(a, mode="r"), mode="PYTORCH")

tall = np.array([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]])
np.testing.assert_equal(f(tall).shape, scipy.linalg.qr(tall, mode="r")[0].shape)
