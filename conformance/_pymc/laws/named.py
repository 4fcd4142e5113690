"""The law that a name of PyMC's stands for."""

import math
from typing import Any

from conformance._pymc.laws import continuous, discrete, multivariate
from conformance._pymc.laws.composed import Censored, Constant, Hurdle, Mixture, Truncated, ZeroInflated
from conformance._pymc.laws.law import Law

FAMILIES = {
    family.name: family for module in (continuous, discrete, multivariate) for family in module.FAMILIES
}
_WITH_ZEROS = {
    f"{form.__name__}{base}": (form, base)
    for form, bases in (
        (ZeroInflated, "Poisson Binomial NegativeBinomial"),
        (Hurdle, "Poisson NegativeBinomial Gamma LogNormal"),
    )
    for base in bases.split()
}
_BOUNDED = {"Truncated": Truncated, "Censored": Censored}
NAMES = (*FAMILIES, *_WITH_ZEROS, *_BOUNDED, "TruncatedNormal", "Mixture", "NormalMixture", "DiracDelta")


def law_named(name: str, **arguments: Any) -> Law:
    """From the arguments that PyMC takes, with a law for each distribution. Others are left aside."""
    bounds = arguments.get("lower", -math.inf), arguments.get("upper", math.inf)
    if name in _BOUNDED:
        return _BOUNDED[name](arguments["dist"], *bounds)
    if name in _WITH_ZEROS:
        form, base = _WITH_ZEROS[name]
        return form(law_named(base, **arguments), arguments["psi"])
    match name:
        case "TruncatedNormal":
            return Truncated(law_named("Normal", **arguments), *bounds)
        case "Mixture":
            parts = arguments["comp_dists"]
            return Mixture(arguments["w"], tuple(parts) if isinstance(parts, list | tuple) else (parts,))
        case "NormalMixture":
            return Mixture(arguments["w"], (law_named("Normal", **arguments),))
        case "DiracDelta":
            return Constant(arguments["c"])
    family = FAMILIES[name]
    return family(**{key: value for key, value in arguments.items() if key in family.argument_names})
