"""What a worker is asked as the referee."""

import contextlib
import traceback
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import pytensor

from conformance._data.graph import Recipe, Sample
from conformance._data.observation import Description, Failure, Measurements, Request
from conformance._execution.cache.sign_of_life import give_sign_of_life
from conformance._execution.graphs.description import describe
from conformance._execution.graphs.unrewritten import as_written
from conformance._execution.quiet import quietly
from conformance._judging.referee.precise import in_many_digits
from conformance._judging.referee.referee import Referee
from conformance._judging.referee.rewritten import with_usual_rewrites
from conformance._judging.referee.slopes import SlopeFinder


def referee(recipe: Recipe, narrow: bool, samples: Sequence[Sample]) -> Iterator[Description | Measurements]:
    with quietly():
        try:
            program = recipe.build().for_referee()
        except Exception as error:
            yield Description(failure=Failure.of(error), mistaken=_is_a_slip(error))
            return
        yield (description := describe(program, narrow))
        measurer = Referee(program, narrow, has_run=give_sign_of_life)
        for sample in samples:
            yield measurer.measure(sample, description.declared)


def _is_a_slip(error: Exception) -> bool:
    """Raised by the case's own lines or by a misspelt name, and not by PyTensor at work."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    packages = {frame.f_globals.get("__name__", "").partition(".")[0] for frame in frames}
    return "pytensor" not in packages or frames[-1].f_code.co_name == "__getattr__"


def further(
    recipe: Recipe, narrow: bool, requests: Sequence[tuple[Sample, Request]]
) -> Iterator[tuple[str, str, Any]]:
    """The costly measurements, each as its sample, its field of `Measurements`, and its value."""
    with quietly(), pytensor.config.change_flags(mode="FAST_COMPILE"):
        program = recipe.build()
        written = cache(lambda: as_written(program.for_referee()))
        rewritten = cache(lambda: Referee(with_usual_rewrites(program), narrow, give_sign_of_life))
        finder = SlopeFinder(program, give_sign_of_life)
        for sample, request in requests:
            # Where an Op refuses its operands in many digits or in float64, that judge abstains.
            if request.gradients:
                with contextlib.suppress(Exception):
                    yield sample.name, "slopes", finder.slopes(sample, request.gradients, request.sharply)
            if request.many_digits:
                with contextlib.suppress(Exception):
                    yield sample.name, "many_digits", in_many_digits(written(), sample.fresh())
            if request.rewritten:
                with contextlib.suppress(Exception):
                    yield sample.name, "rewritten", rewritten().with_jitter(sample)
