"""Draws whose batch comes from their parameters, and parameters at which a sampler changes its method."""

import pytensor.tensor as pt
from pytensor.graph.replace import vectorize_graph

from conformance import case, fixed, floats, generator

ORDINARY_ONLY = "values shapes"
WEIGHTS = fixed([[0.1, 0.2, 0.7], [0.6, 0.3, 0.1]])


def in_turn(rng, *draws):
    """Each takes the generator that the one before it leaves."""
    results, following = [], rng
    for draw in draws:
        following, result = draw(following).owner.outputs
        results.append(result)
    return *results, {rng: following}


@case(without=ORDINARY_ONLY)
def size_from_shape_and_scale(rng=generator(), shape=fixed([[3.0], [7.0]]), scale=fixed([0.5, 2.0, 4.0])):
    return in_turn(
        rng,
        lambda rng: pt.random.gamma(shape, scale=scale, rng=rng),
        lambda rng: pt.random.exponential(scale, rng=rng),
        lambda rng: pt.random.t(shape, 1.0, scale, rng=rng),
    )


@case(without=ORDINARY_ONLY)
def t_of_almost_no_freedom(rng=generator(), df=fixed([0.01, 3.0])):
    return pt.arctan(pt.random.t(df, rng=rng))


@case(variants="shape")
def von_mises_of_any_concentration(rng=generator(), kappa=fixed([1e-9, 1e-6, 0.3, 50.0, 1e7])):
    return pt.random.vonmises([[-3.1], [3.14159]], kappa, rng=rng)


@case(variants="batched:x shape", without=ORDINARY_ONLY)
def shuffled_rows(rng=generator(), x=floats(4, 3)):
    return pt.random.permutation(x, rng=rng)


@case(without=ORDINARY_ONLY)
def of_integer_parameters(rng=generator(), k=fixed([1, 2, 5])):
    return in_turn(
        rng,
        lambda rng: pt.random.dirichlet(k, rng=rng),
        lambda rng: pt.random.beta(k, 2, rng=rng),
        lambda rng: pt.random.uniform(-k, k, rng=rng),
        lambda rng: pt.random.multivariate_normal(k, pt.diag(k), rng=rng),
    )


@case()
def around_a_drawn_mean(rng=generator(), n=fixed(3, 1)):
    following, mean = pt.random.normal(size=(2, n), rng=rng).owner.outputs
    following, draws = pt.random.multivariate_normal(mean, pt.eye(n), rng=following).owner.outputs
    return draws, {rng: following}


@case(without=ORDINARY_ONLY)
def counts_of_one_total_by_several_weights(rng=generator(), n=fixed(12), p=WEIGHTS):
    return pt.random.multinomial(n, p, rng=rng)


@case(without=ORDINARY_ONLY, since="3.0.0")
def choices_from_each_row(rng=generator(), a=floats(2, 3, 4)):
    row = pt.dvector()
    return vectorize_graph(pt.random.choice(row, size=2, replace=False, rng=rng), {row: a})


@case(without=ORDINARY_ONLY, since="3.0.0")
def weighted_choices_from_each_row(rng=generator(), a=floats(3), p=WEIGHTS):
    weights = pt.dvector()
    return vectorize_graph(pt.random.choice(a, size=2, replace=False, p=weights, rng=rng), {weights: p})


@case(without=ORDINARY_ONLY, since="3.0.0", only_on="jax")
def weighted_choices_from_a_range(rng=generator(), p=WEIGHTS):
    """JAX needs the range as an array, which a rewrite makes."""
    weights = pt.dvector()
    return vectorize_graph(pt.random.choice(3, size=2, replace=False, p=weights, rng=rng), {weights: p})
