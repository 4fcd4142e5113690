"""Exits non-zero while the gradient of a QR factor of unknown shape cannot be built."""

import pytensor
import pytensor.tensor as pt

a = pt.dmatrix("a")
pytensor.grad(pt.linalg.qr(a, mode="economic")[1].sum(), a)
