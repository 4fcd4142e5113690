"""Convolutions and Fourier transforms."""

import numpy as np
import pytensor.tensor as pt
import scipy  # loads scipy.signal, which takes a second, only where it is used
from pytensor.tensor import fft, fourier, signal

from conformance import case, each, floats

FINITE = "nan infinite extreme empty empty_last"


@case(
    variants="strided derivatives batched batched:x batched:k float32 batched:x+float32 int32 int8:k"
    " batched+static+layouts batched:k+int16:x shape",
    expect=lambda x, k, mode: np.convolve(x, k, mode),
    without=FINITE,
)
def convolve1d(x=floats(9), k=floats(4), mode=each("valid", "full")):
    return signal.convolve1d(x, k, mode=mode)


@case(variants="static autodiff shape", expect=lambda x, k: np.convolve(x, k, "same"), without="values short")
def convolve1d_same(x=floats(9), k=floats(4)):
    return signal.convolve1d(x, k, mode="same")


@case(
    variants="grad shape reverse partly_static partly_static:k",
    expect=lambda x, k, mode: np.convolve(x, k, mode),
    without=FINITE,
)
def kernel_longer_than_signal(x=floats(3), k=floats(7), mode=each("valid", "full")):
    return signal.convolve1d(x, k, mode=mode)


@case(variants="grad:x autodiff shape", without="values short")
def twice_through_batched_filters(x=floats(8), k=floats(2, 3)):
    return signal.convolve1d(signal.convolve1d(x, k, mode="full"), k, mode="full")


@case(
    variants="fortran derivatives batched:x float32 int32 float32:k shape",
    expect=lambda x, k, mode: scipy.signal.convolve2d(x, k, mode),
    without="nan infinite extreme short",
    since="3.0.0",
)
def convolve2d(x=floats(5, 6), k=floats(2, 3), mode=each("valid", "full", "same")):
    return signal.convolve2d(x, k, mode=mode)


@case(
    variants="autodiff shape",
    expect=lambda x, k: scipy.signal.convolve2d(x, k),
    without="values short",
    since="3.0.0",
)
def convolve2d_by_fft(x=floats(5, 6), k=floats(2, 3)):
    return signal.convolve2d(x, k, method="fft")


def as_pairs(z):
    return np.stack([z.real, z.imag], -1)


@case(
    variants="derivatives float32 int16 shape batched",
    expect=lambda x, norm: as_pairs(np.fft.rfft(x, norm=norm)),
    without=FINITE,
)
def rfft(x=floats(2, 7), norm=each(None, "ortho")):
    return fft.rfft(x, norm=norm)


@case(variants="autodiff shape", expect=lambda x: as_pairs(np.fft.rfft2(x)), without=FINITE)
def rfft_of_two_axes(x=floats(2, 3, 6)):
    return fft.rfft(x)


@case(
    variants="derivatives shape batched",
    expect=lambda x, odd: np.fft.irfft(x[..., 0] + 1j * x[..., 1], 6 + odd),
    # The last axis holds the real and the imaginary part, and has no other length.
    without="values short all_long long_last",
)
def irfft(x=floats(3, 4, 2), odd=each(False, True)):
    return fft.irfft(x, is_odd=odd)


@case(variants="shape batched", expect=lambda x: np.fft.fft(x, 5, 1), without=FINITE)
def fourier_transform(x=floats(2, 6)):
    return fourier.Fourier()(x, pt.constant(5), pt.constant(1))
