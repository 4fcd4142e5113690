"""Judges every distribution that `pymc.dims` and pymc-extras export, found by looking.

Its arguments are found by trial. One with a textbook law is held to that, and any other to itself.
"""

import inspect
import sys
from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec
from itertools import islice, product
from typing import Any

import numpy as np
import pymc

from conformance._data.row import Row
from conformance._judging.in_place import in_python
from conformance._pymc import posterior
from conformance._pymc.variables.forward import DrawsJudge
from conformance._pymc.variables.model import ModelJudge
from conformance._pymc.variables.reading import Reader

MODULES = ("pymc.dims", "pymc_extras.distributions")
_TRIALS = 400


def exported(module: str) -> dict[str, Any]:
    found = vars(import_module(module))
    return {
        name: value
        for name, value in sorted(found.items())
        if inspect.isclass(value)
        and hasattr(value, "dist")
        and value.__module__.startswith(module.rpartition(".")[0])
        if not name.startswith("Regular") and not name.endswith("Distribution")
    }


def _spellings(distribution: Any) -> Iterator[dict[str, Any]]:
    """Values for its first few parameters: above 1, below 1, whole, or a vector of chances."""
    parameters = list(inspect.signature(distribution.dist).parameters.values())
    names = [p.name for p in parameters if p.kind == p.POSITIONAL_OR_KEYWORD]
    needed = [p.name for p in parameters if p.default is p.empty and p.name in names]
    for count in (2, 1, *range(3, len(names) + 1)):
        chosen = list(dict.fromkeys([*needed, *names[:count]]))
        for values in product(("large", "small", 5, "vector", 12), repeat=len(chosen)):
            yield dict(zip(chosen, values, strict=True))


def model_of(distribution: Any) -> Any:
    """None if no trial gives a model with a density and draws."""
    for spelling in islice(_spellings(distribution), _TRIALS):
        try:
            with pymc.Model(coords={"k": range(3)}) as model:
                share, options = pymc.Beta("share", 8, 10), {}
                vector = np.array([0.2, 0.5, 0.3])
                if distribution.__module__.startswith("pymc.dims"):
                    vector = import_module("pymc.dims").as_xtensor(vector, dims=("k",))
                    is_vector = "vector" in spelling.values() or "ZeroSum" in distribution.__name__
                    options = {"core_dims": "k"} if is_vector else {}
                values = {"large": 1 + 2 * share, "small": share, "vector": vector}
                distribution("x", **{name: values.get(v, v) for name, v in spelling.items()}, **options)
            if np.isfinite(model.compile_logp()(model.initial_point(0))):
                return model
        except Exception:
            continue
    return None


def rows_of(model: Any) -> list[Row]:
    points = {f"point_{n}": posterior.nudged(model.initial_point(0), 0.3, n) for n in range(3)}
    found = ModelJudge(model, Reader()).judge(points, [model["x"]]).opinions
    found += DrawsJudge([], [model["x"]], Reader()).judge("draws", [])
    return [one.row("", None) for one in found if one.name == "x"]


def main() -> int:
    wrong = 0
    with in_python():
        for module in (name for name in MODULES if find_spec(name.partition(".")[0])):
            for name, distribution in exported(module).items():
                if (model := model_of(distribution)) is None:
                    print(f"{module}.{name}: no arguments were found for it", flush=True)
                    continue
                rows = rows_of(model)
                judges = dict.fromkeys(judge for row in rows for judge in row.judges)
                problems = [row.message for row in rows if row.diverges or row.undecided]
                print(
                    f"{module}.{name}: held to {', '.join(judges) or 'nothing'}",
                    *problems,
                    sep="\n  ",
                    flush=True,
                )
                wrong += bool(problems)
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main())
