"""Typed lists."""

import numpy as np
from pytensor import typed_list as tl

from conformance import case, each, fixed, floats

DISTINCT = "values shapes"


@case(expect=lambda a, b, i: ((a, b)[i], 2), without=f"{DISTINCT} static")
def item_and_length(a=floats(3), b=floats(2), i=fixed(1, 0)):
    items = tl.make_list([a, b])
    return items[i], tl.length(items)


@case(without=f"{DISTINCT} static")
def changed(
    a=floats(3),
    b=floats(2),
    i=fixed(0, 1, -1),
    change=each(
        append=lambda items, b: items.append(-b),
        extend=lambda items, b: items.extend(tl.make_list([-b])),
        insert=lambda items, b: items.insert(np.int64(1), -b),
        remove=lambda items, b: items.remove(b),
        reverse=lambda items, b: items.reverse(),
    ),
):
    return change(tl.make_list([a, b, 2 * a]), b)[i]


@case(expect=lambda a, b: (1, 2), without=DISTINCT)
def searched(a=floats(3), b=floats(3)):
    items = tl.make_list([a, b, b])
    return items.ind(b), items.count(b)


@case(expect=lambda a, b: b[::2], without=f"{DISTINCT} static")
def of_mixed_layouts(a=floats(3), b=floats(4)):
    return tl.make_list([a, b[::2]])[1]
