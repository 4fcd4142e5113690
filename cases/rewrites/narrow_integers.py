"""Integer arithmetic that wraps, inside arithmetic of a wider type that a rewrite may merge it with."""

from conformance import case, each, floats, integers


@case(
    variants="reverse",
    expect=lambda x, y, z, join: join(z, join(x, y)),
    samples={"wrapping": {"x": [100, -100, 3], "y": [50, -90, 4]}},
    without="values shapes",
)
def wraps_before_it_is_widened(
    x=integers(3, dtype="int8", low=-9, high=9),
    y=integers(3, dtype="int8", low=-9, high=9),
    z=floats(3),
    join=each(product=lambda a, b: a * b, sum=lambda a, b: a + b),
):
    return join(z, join(x, y))
