"""What a worker is asked as the referee."""

import traceback
from collections.abc import Iterator, Sequence

import numpy as np

from conformance._cache.sign_of_life import give_sign_of_life
from conformance._execution.kept_draws import KeptDraws
from conformance._execution.quiet import quietly
from conformance._model.graph import Recipe, Sample
from conformance._model.observation import Description, Failure, Opinion
from conformance._pytensor.description import describe
from conformance._referee.referee import Referee
from conformance._targets.registry import backend_named


def referee(
    recipe: Recipe, narrow: bool, imitated_beside: str | None, samples: Sequence[Sample]
) -> Iterator[Description | Opinion]:
    with quietly():
        try:
            program = recipe.build().for_referee()
        except Exception as error:
            yield Description(failure=Failure.of(error), mistaken=_is_a_slip(error))
            return
        yield describe(program, narrow)
        judge = Referee(program, narrow, has_run=give_sign_of_life)
        # Without an imitation, the referee's whole opinion is kept with the reference's values.
        kept = KeptDraws.of(recipe, program, backend_named(imitated_beside)) if imitated_beside else None
        for sample in samples:
            yield judge.opinion(sample, kept)


def _is_a_slip(error: Exception) -> bool:
    """Raised by the case's own lines or by a misspelt name, and not by PyTensor at work."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    packages = {frame.f_globals.get("__name__", "").partition(".")[0] for frame in frames}
    return "pytensor" not in packages or frames[-1].f_code.co_name == "__getattr__"


def in_many_digits(recipe: Recipe, samples: Sequence[Sample]) -> Iterator[list[np.ndarray | None] | None]:
    from conformance._referee.precise import precise_results

    with quietly():
        program = recipe.build().for_referee()
        for sample in samples:
            try:
                results = precise_results(program, sample)
            except Exception:  # an Op may refuse what its operands come to in many digits
                results = None
            yield results
