"""Runs in a worker: what only running a gradient's cost can tell of its samples."""

import contextlib
import copy
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pytensor

from conformance._data.graph import Argument, Program, Recipe, Sample
from conformance._execution.quiet import quietly
from conformance._judging.referee.referee import compile_as_written
from conformance._judging.smoothness import made_smooth


def with_weights(recipe: Recipe, samples: Sequence[Sample]) -> Iterator[Sample]:
    """The samples of a gradient, each with a seeded weight for every element that its cost sums."""
    try:
        with quietly():
            program = recipe.build()
    except Exception:
        yield from samples  # the referee reports why it cannot be built
        return
    operands = program.inputs[: -len(program.weighted)]
    with quietly(), pytensor.config.change_flags(mode="FAST_COMPILE"):
        caller = compile_as_written(Program(operands, program.weighted))

        def results(arguments: Sequence[Any]) -> np.ndarray:
            values: list[Any] = caller.values(copy.deepcopy(arguments))
            return np.concatenate([value.array.ravel() for value in values])

        for sample in samples:
            if sample.where_not_smooth:
                ordinary = [argument.fresh() for argument in sample.where_not_smooth]
                smooth = made_smooth(results, sample.fresh(), ordinary, program.wrt)
                sample = replace(sample, arguments=tuple(map(Argument.of, smooth)), where_not_smooth=())
            shapes = [tuple(1 if n is None else n for n in v.type.shape) for v in program.weighted]
            with contextlib.suppress(Exception):  # then the sample has no gradient either
                shapes = [np.shape(value.array) for value in caller.values(sample.fresh())]  # type: ignore[arg-type]
            rng = np.random.RandomState(zlib.crc32(sample.name.encode()))
            weights = [
                Argument(np.asarray(rng.uniform(0.5, 2, shape), variable.dtype))
                for shape, variable in zip(shapes, program.weighted, strict=True)
            ]
            yield replace(sample, arguments=(*sample.arguments, *weights))
