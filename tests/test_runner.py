import random
from itertools import pairwise

import pytest

from conformance._runner.backlog import following


@pytest.mark.parametrize("workers", [1, 2, 8])
def test_every_graph_is_given_out_once_and_mostly_after_its_neighbour(workers):
    order, rng = range(2000), random.Random(0)
    waiting, given = set(order), [[None] for _ in range(workers)]
    while waiting:
        (own,) = rng.choices(given, weights=range(1, workers + 1))
        own.append(following(len(order), waiting, own[-1]))
        waiting.remove(order[own[-1]])
    jumps = sum(after != before + 1 for own in given for before, after in pairwise(own[1:]))
    assert jumps <= 11 * (workers - 1)
