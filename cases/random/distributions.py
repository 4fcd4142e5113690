"""Random variables, compared by distribution, shape and dtype."""

import numpy as np
import pytensor
import pytensor.tensor as pt

from conformance import case, each, fixed, floats, generator, matrices

ORDINARY_ONLY = "values shapes"
SIZE = (8, 3)
# One for each way in which a backend draws.
IN_SINGLE_PRECISION = {"laplace", "uniform", "beta", "exponential", "poisson", "t", "bernoulli", "vonmises"}


def univariate(name, first, *others, **options):
    """The first parameter is an input with a value per column; the others are constants."""

    @case(name=name, variants="float32:parameter" * (name in IN_SINGLE_PRECISION), **options)
    def graph(rng=generator(), parameter=fixed(first)):
        return getattr(pt.random, name)(parameter, *map(np.array, others), size=SIZE, rng=rng)

    return graph


LOCATIONS, SHAPES, CHANCES = [-2.0, 0.5, 4.0], [0.6, 2.0, 7.0], [0.15, 0.5, 0.8]
CASES = [
    *(
        univariate(name, LOCATIONS, 2.5)
        for name in (
            "normal",
            "laplace",
            "logistic",
            "cauchy",
            "gumbel",
            "halfnormal",
            "halfcauchy",
            "vonmises",
        )
    ),
    univariate("lognormal", LOCATIONS, 0.4),
    univariate("uniform", LOCATIONS, 6.0),
    univariate("triangular", LOCATIONS, 4.5, 9.0),
    *(univariate(name, SHAPES, 2.5) for name in ("beta", "invgamma", "pareto", "wald")),
    *(univariate(name, SHAPES) for name in ("exponential", "weibull", "poisson", "chisquare")),
    univariate("t", SHAPES, 1.0, 2.5),
    univariate("truncexpon", SHAPES, 1.0, 2.5),
    univariate("gengamma", SHAPES, 1.5, 2.5),
    *(univariate(name, CHANCES) for name in ("bernoulli", "geometric")),
    *(univariate(name, [3, 10, 40], 0.3) for name in ("binomial", "negative_binomial")),
    univariate("betabinom", [3, 10, 40], 0.7, 2.5),
    univariate("hypergeometric", [5, 10, 40], 8, 6),
    univariate("integers", [-4, 0, 3], 6),
]


@case(variants="shape float32:shape:scale")
def gamma(rng=generator(), shape=fixed(SHAPES), scale=fixed(2.5)):
    return pt.random.gamma(shape, scale=scale, size=SIZE, rng=rng)


@case(variants="float32 static", without=ORDINARY_ONLY)
def size_from_parameters(
    rng=generator(),
    mean=floats(4, 1),
    scale=floats(3, low=0.5),
    name=each("normal", "laplace", "gumbel", "cauchy", "logistic"),
):
    return getattr(pt.random, name)(mean, scale, rng=rng)


@case(without=ORDINARY_ONLY)
def scalar_draw(rng=generator(), mean=floats(), dtype=each("float64", "float32")):
    return pt.random.normal(mean, 2, rng=rng, dtype=dtype)


@case(without="values")
def size_from_a_shape(rng=generator(), x=floats(3, 4)):
    return x + pt.random.uniform(size=x.shape, rng=rng)


@case()
def run_time_size(rng=generator(), n=fixed(5, 0)):
    return pt.random.normal(size=(n, 2), rng=rng)


@case(subject="NormalRV")
def chained_draws_are_independent(rng=generator()):
    following, first = pt.random.normal(size=(6,), rng=rng).owner.outputs
    last, second = pt.random.normal(size=(6,), rng=following).owner.outputs
    return first - second, {rng: last}


@case(without=ORDINARY_ONLY, subject="NormalRV")
def indexed_and_transposed_draws(rng=generator(), mean=floats(3, 4)):
    return pt.random.normal(mean, 0.5, rng=rng).T[1:]


@case(subject="Scan NormalRV", since="3.0.0")
def random_walk(rng=generator()):
    def step(position, rng):
        following, move = pt.random.normal(position, rng=rng).owner.outputs
        return move, following

    walk, following = pytensor.scan(step, outputs_info=[pt.zeros(()), rng], n_steps=5, return_updates=False)
    return walk, {rng: following}


WEIGHTS = fixed([[0.1, 0.2, 0.7], [0.6, 0.4, 0.0]])


@case(
    variants="float32:p",
)
def of_weights(rng=generator(), p=WEIGHTS, name=each("categorical", "dirichlet"), size=each(None, (4, 2))):
    return getattr(pt.random, name)(p if name == "categorical" else 3 * p + 0.5, size=size, rng=rng)


@case(variants="shape")
def multinomial(rng=generator(), n=fixed([5, 20]), p=WEIGHTS, size=each(None, (4, 2))):
    return pt.random.multinomial(n, p, size=size, rng=rng)


@case(variants="batched:mean float32 float32:mean", without=ORDINARY_ONLY)
def multivariate_normal(
    rng=generator(),
    mean=floats(3),
    cov=fixed([[4.0, 3, 0], [3, 4, -1], [0, -1, 1]]),
    method=each("cholesky", "svd", "eigh"),
):
    return pt.random.multivariate_normal(mean, cov, size=(4,), method=method, rng=rng)


@case(variants="shape", without=ORDINARY_ONLY)
def multivariate_normal_of_stacked_covariances(
    rng=generator(), mean=floats(3), cov=matrices(2, 3, 3, kind="positive_definite")
):
    return pt.random.multivariate_normal(mean, cov, rng=rng)


@case(variants="static", cross=True, without=ORDINARY_ONLY)
def choice(rng=generator(), x=floats(10), replace=each(False, True)):
    return pt.random.choice(x, size=(3,), replace=replace, rng=rng)


@case(variants="float32", without=ORDINARY_ONLY)
def weighted_choice(rng=generator(), x=floats(4), p=fixed([0.05, 0.15, 0.3, 0.5]), replace=each(False, True)):
    return pt.random.choice(x, size=(2,), replace=replace, p=p, rng=rng)


@case(variants="shape", without=ORDINARY_ONLY)
def choice_of_rows(rng=generator(), x=floats(6, 2)):
    return pt.random.choice(x, size=(3,), replace=False, rng=rng)


@case()
def choice_from_a_range(rng=generator()):
    return pt.random.choice(9, size=(2, 2), replace=False, rng=rng)


@case(without=ORDINARY_ONLY)
def permutation(rng=generator(), x=floats(5, 2), of=each("rows", "vector", "range")):
    return pt.random.permutation({"rows": x, "vector": x[:, 0], "range": 6}[of], rng=rng)


@case(subject="DefaultGeneratorMakerOp", determined=np.shape)
def generator_from_a_seed(seed=fixed(7)):
    return pt.random.normal(size=(3,), rng=pt.random.default_rng(seed))


@case()
def beside_an_unchanged_generator(rng=generator(), other=generator()):
    """What is left of a PyMC draw that a rewrite has removed, as in the initial point of LKJCholeskyCov."""
    return pt.random.normal(size=SIZE, rng=rng), {other: other}


@case()
def generator_stored_in_another(rng=generator(), other=generator()):
    """The graph never reads `other`, and only updates it."""
    return pt.random.normal(size=SIZE, rng=rng), {other: rng}
