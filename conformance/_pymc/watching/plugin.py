"""The plug-in that a watched program's processes load."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from conformance._data.graph import Program, Variable
from conformance._execution.graphs.ops import roots_of
from conformance._pymc import models
from conformance._pymc.joined import JOINED, Joined
from conformance._pymc.watching.fits import Fits
from conformance._pymc.watching.forward import Forward
from conformance._pymc.watching.helpers import hook_helpers
from conformance._pymc.watching.hooks import hook_functions
from conformance._pymc.watching.jaxified import Jaxified
from conformance._pymc.watching.marking import Marking, log_densities_in
from conformance._pymc.watching.nutpie import Nutpie
from conformance._pymc.watching.variables import Variables
from conformance._sources.capture.derivations import Derivation
from conformance._sources.capture.functions import Functions
from conformance._sources.capture.plugin import Plugin
from conformance._sources.capture.recording import Watched


class PyMC(Plugin):
    libraries = ("pymc", "pymc_extras", "nutpie", "bambi")

    def __init__(self, functions: Functions) -> None:
        self._functions = functions
        functions.derivations.rewriting_libraries.add("pymc")
        marking = Marking(functions.recording, functions.derivations)
        self._variables = Variables(functions, marking)
        Nutpie(functions, Fits(functions, marking, self._variables, Jaxified(functions)))
        Forward(functions, marking)
        hook_helpers(functions.recording)
        hook_functions(functions.recording, "pymc.pytensorf", {"join_nonshared_inputs": _joining})

    def names_of(self, variables: Sequence[Variable], behind: Sequence[Derivation]) -> tuple[str | None, ...]:
        model = next((density.model for density in log_densities_in(behind)), None)
        return models.names_of(variables, model or models.current())

    def joined_in(self, program: Program) -> dict[Variable, Variable]:
        return {
            v: part
            for root in program.inputs
            if root in JOINED
            for v, part in JOINED[root].parts_of(root).items()
        }

    def on_function(self, watched: Watched, program: Program, behind: Sequence[Derivation]) -> None:
        if "pymc" not in sys.modules:
            return
        self._variables.attend(watched, program, behind)
        watched.about = densities = log_densities_in(behind)
        if densities and "log-density" in watched.record.roles:
            terms, names = models.terms_of(densities[0].model)
            derived = Program(roots_of(terms), terms, including=program.including)
            registered = self._functions.recording.register(
                derived, part="terms", terms_of=watched.key, variables=names
            )
            self._functions.attach(watched, registered)


def _joining(
    original: Any,
    /,
    point: Any,
    outputs: Any,
    inputs: Any,
    shared_inputs: Any = None,
    *args: Any,
    **kwargs: Any,
) -> Any:
    """So that a call with the joined vector gives a value to each variable, and a point gives the vector."""
    results, joined = original(point, outputs, inputs, shared_inputs, *args, **kwargs)
    JOINED[joined] = Joined({v: np.shape(point[v.name]) for v in inputs}, dict(shared_inputs or {}))
    return results, joined
