"""Scalar Ops in mpmath's numbers. At poles, at NaN and at the infinities they do as the Op does in floats."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import mpmath
import numpy as np

# The Op cannot be computed there in a useful time.
UNKNOWN = object()

_SAME_NAME = "Exp Expm1 Log Log1p Log10 Sqrt Sin Cos Tan Sinh Cosh Tanh Erf Erfc Gamma Floor Ceil"
Functions = dict[str, Callable[..., Any]]


def _extreme(pick: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *numbers: mpmath.nan if any(map(mpmath.isnan, numbers)) else pick(numbers)


# These choose among their operands or compare them, and so never round.
SELECTING: Functions = {
    **dict.fromkeys(("Maximum", "ScalarMaximum"), _extreme(max)),
    **dict.fromkeys(("Minimum", "ScalarMinimum"), _extreme(min)),
    **dict.fromkeys(("Identity", "Cast"), lambda x: x),
    **{name: getattr(operator, name.lower()) for name in ("LT", "LE", "GT", "GE", "EQ")},
    "NEQ": operator.ne,
    "Clip": lambda x, low, high: low if x < low else high if x > high else x,
    "IsNan": mpmath.isnan,
    "IsInf": mpmath.isinf,
    "Switch": lambda condition, first, second: first if condition else second,
    "Second": lambda _, value: value,
}
ARITHMETIC: Functions = {
    **{name: getattr(operator, name.lower()) for name in ("Sub", "TrueDiv", "Neg", "Abs")},
    "Add": lambda *terms: mpmath.fsum(terms),
    "Mul": lambda *factors: math.prod(factors),
    "Sqr": lambda x: x * x,
    "Reciprocal": lambda x: 1 / x,
    "Sign": mpmath.sign,
}
ELEMENTARY: Functions = {
    **{name: getattr(mpmath, name.lower()) for name in _SAME_NAME.split()},
    **{f"Arc{n}": getattr(mpmath, f"a{n.lower()}") for n in ("Sin", "Cos", "Tan", "Sinh", "Cosh", "Tanh")},
    "Pow": operator.pow,
    "Exp2": lambda x: 2**x,
    "Log2": lambda x: mpmath.log(x, 2),
    "Sigmoid": lambda x: 1 / (1 + mpmath.exp(-x)),
    "Softplus": lambda x: mpmath.log1p(mpmath.exp(x)),
    "Log1mexp": lambda x: mpmath.log(-mpmath.expm1(x)) if x > -1 else mpmath.log1p(-mpmath.exp(x)),
    "Erfcx": lambda x: mpmath.exp(x * x) * mpmath.erfc(x),
    "Erfinv": mpmath.erfinv,
    "GammaLn": lambda x: mpmath.loggamma(x).real,
    "Psi": mpmath.digamma,
    "IntDiv": lambda x, y: mpmath.floor(x / y),
    "Mod": lambda x, y: x - y * mpmath.floor(x / y),
    "ArcTan2": mpmath.atan2,
}
SPECIAL: Functions = {
    **{
        f"{kind}{n}": (lambda x, f=f, n=n: f(n, x))
        for kind, f in (("I", mpmath.besseli), ("J", mpmath.besselj))
        for n in (0, 1)
    },
    "Iv": mpmath.besseli,
    "Jv": mpmath.besselj,
    "Ive": lambda v, x: mpmath.besseli(v, x) * mpmath.exp(-abs(x)),
    "Kve": lambda v, x: mpmath.besselk(v, x) * mpmath.exp(x),
    "GammaInc": lambda a, x: mpmath.gammainc(a, 0, x, regularized=True),
    "GammaIncC": lambda a, x: mpmath.gammainc(a, x, regularized=True),
    "BetaInc": lambda a, b, x: mpmath.betainc(a, b, 0, x, regularized=True),
    "TriGamma": lambda x: mpmath.psi(1, x),
}
FUNCTIONS = SELECTING | ARITHMETIC | ELEMENTARY | SPECIAL
_SLOW = {"Gamma", "GammaLn", "Psi", "Erf", "Erfc", "Erfcx", "Erfinv"}
# They take a number of any size at once.
_OF_ANY_SIZE = {*ARITHMETIC, "Log", "Log1p", "Log2", "Log10", "Sqrt", "ArcCosh", "ArcSinh", "ArcTan"}
# Their series are slow for a larger order, or for a negative argument of that size.
_LARGEST_ORDER = 2000


def bits_of(name: str) -> int:
    """Special functions are slow in many digits, and are wanted more for their range."""
    return min(mpmath.mp.prec, 120 if name in SPECIAL else 1400 if name in _SLOW else mpmath.mp.prec)


def apply(name: str, scalar_op: Any, *numbers: Any) -> Any:
    """`numbers` are mpmath's, but for the float -0.0, which mpmath lacks."""
    if name in SELECTING:
        return SELECTING[name](*numbers)
    if not all(map(mpmath.isfinite, numbers)):
        return _in_floats(scalar_op, numbers)
    if _is_out_of_reach(name, numbers):
        return UNKNOWN
    if name in SPECIAL and (not all(numbers) or (name == "BetaInc" and numbers[-1] >= 1)):
        return _in_floats(scalar_op, numbers)
    if name in SPECIAL and min(numbers) < 0 and name not in ("I0", "I1", "J0", "J1"):
        return UNKNOWN
    try:
        with mpmath.workprec(bits_of(name)):
            result = FUNCTIONS[name](*map(mpmath.mpf, numbers))
    except mpmath.libmp.NoConvergence:
        return UNKNOWN
    except (ArithmeticError, ValueError):
        return UNKNOWN if name in SPECIAL else _in_floats(scalar_op, numbers)
    if isinstance(result, mpmath.mpc) or (name == "ArcTan2" and not all(numbers)):
        return _in_floats(scalar_op, numbers)
    # The sign of a zero decides that of a pole.
    return signed if not result and not (signed := _in_floats(scalar_op, numbers)) else result


def _is_out_of_reach(name: str, numbers: tuple[Any, ...]) -> bool:
    if name in _OF_ANY_SIZE:
        return False
    if any(x and not -(10**7) < mpmath.mag(x) < 1100 for x in numbers[name == "Pow" :]):
        return True
    orders = numbers[:-1] if name in SPECIAL else numbers if name == "Psi" and numbers[0] < 0 else ()
    return any(abs(order) > _LARGEST_ORDER for order in orders)


def _in_floats(scalar_op: Any, numbers: tuple[Any, ...]) -> Any:
    with np.errstate(all="ignore"):
        return widened_number(scalar_op.impl(*map(_nearest_float, numbers)))


def _nearest_float(number: Any) -> np.float64:
    """Finite if it is, and not zero if it is not."""
    if not number or not mpmath.isfinite(number):
        return np.float64(number)
    limits = np.finfo("float64")
    return np.copysign(np.clip(abs(float(number)), limits.tiny, limits.max), 1 if number > 0 else -1)


def widened_number(number: Any) -> Any:
    if isinstance(number, mpmath.mpf):
        return number
    number = number.item() if isinstance(number, np.generic | np.ndarray) else number
    return -0.0 if number == 0 and math.copysign(1, number) < 0 else mpmath.mpf(number)


def is_exact(name: str, numbers: Sequence[Any], result: Any) -> bool:
    """Whether the operation certainly did not round."""
    if not result or not mpmath.isfinite(result) or name in ("Neg", "Abs", "Sign", "Floor", "Ceil", "IntDiv"):
        return True
    if name in ("Add", "Sub"):
        signs = (1, -1) if name == "Sub" else (1,) * len(numbers)
        terms = [sign * x for sign, x in zip(signs, numbers, strict=True)]
        return all(map(is_float, (*numbers, result))) and not math.fsum([*map(float, terms), -float(result)])
    if name in ARITHMETIC or name in ("Sqrt", "Pow", "Mod"):
        return all(map(is_float, (*numbers, result)))
    return all(x in (0, 1, -1) or not mpmath.isfinite(x) for x in numbers) and is_float(result)


def is_float(number: Any) -> bool:
    return bool(float(number) == number) or mpmath.isnan(number)
