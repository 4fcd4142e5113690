"""Gradients beside a branch that is not taken, and where an intermediate overflows.

In each of these the value is finite and smooth, so finite differences say what the gradient must be.
"""

import pytensor.tensor as pt

from conformance import case, each, fixed, floats

# Counts with zeros among them, and amounts of which some are missing.
DATA = fixed([0.0, 2, 0, 1, 7, 3], [0.0] * 6)
MISSING = fixed([0.5, float("nan"), -1, 2, float("nan"), 0])


@case(variants="grad autodiff", cross=True, without="shapes")
def outside_the_domain(
    x=floats(12),
    f=each(log=pt.log, sqrt=pt.sqrt, power=lambda x: x**1.5, entropy=lambda x: x * pt.log(x)),
):
    return pt.switch(x > 0, f(x), 2 * x)


@case(variants="grad autodiff", cross=True, without="shapes nan infinite extreme")
def of_zeros_in_the_data(
    a=floats(6, low=0.5),
    y=DATA,
    term=each(
        times_log=lambda a, y: (a - 1) * pt.log(y) - pt.gammaln(a),
        over=lambda a, y: pt.log(a) - a / y,
        to_the_power=lambda a, y: (y / 2) ** (a - 1),
    ),
):
    return pt.switch(pt.eq(y, 0), pt.log1p(a), term(a, y))


@case(variants="grad autodiff", without="shapes nan infinite extreme")
def of_missing_data(mean=floats(6), y=MISSING):
    return pt.switch(pt.isnan(y), 0, pt.sqr(y - mean))


@case(variants="grad autodiff", cross=True, without="shapes nan infinite extreme")
def beside_an_overflow(
    x=floats(18),
    form=each(
        by_switch=lambda x: pt.switch(x < 30, pt.log1p(pt.exp(x)), x),
        elu=lambda x: pt.switch(x < 0, pt.expm1(x), x),
        by_minimum=lambda x: pt.minimum(pt.exp(x), 5),
        by_clip=lambda x: pt.exp(pt.clip(x, -20, 20)),
    ),
):
    return form(x)


@case(variants="grad autodiff", cross=True, without="shapes nan infinite extreme")
def through_an_overflow(
    x=floats(18),
    form=each(
        logistic=lambda x: 1 / (1 + pt.exp(-x)),
        saturating=lambda x: 3 / (2 + pt.exp(x)),
        gumbel=lambda x: pt.exp(-pt.exp(x)),
    ),
):
    return form(x)


@case(variants="grad autodiff", without="shapes nan infinite extreme")
def of_a_mixture_with_an_impossible_part(x=floats(6), log_weights=fixed([-0.5, -float("inf"), -1.0])):
    return pt.logsumexp(log_weights - pt.sqr(x[:, None] - pt.constant([-1.0, 0, 2])) / 2, axis=1)
