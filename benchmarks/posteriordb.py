"""Programs for the PyMC models in a clone of twiecki/posteriordb. Each reads its files from there."""

import json
import random
from pathlib import Path

_PROGRAM = """\
import json, runpy, zipfile
import numpy as np, pymc as pm

with zipfile.ZipFile({data!r}) as archive:
    given = json.loads(archive.read(archive.namelist()[0]))
data = {{name: np.array(value) if isinstance(value, list) else value for name, value in given.items()}}
with runpy.run_path({model!r}, {{"pm": pm, "np": np}})["make_model"](data) as model:
    trace = pm.sample(250, tune=200, chains=2, cores=1, random_seed=1, progressbar=False)
    if not any(type(y.owner.op).__name__.startswith("CustomDist") for y in model.observed_RVs):
        pm.sample_posterior_predictive(trace, random_seed=1, progressbar=False)
"""


def programs(clone: Path, folder: Path, seed: int, count: int) -> list[Path]:
    """Of models that the seed draws, each with the first of its data sets that the clone has."""
    database, sources = clone.absolute() / "posterior_database", dict[str, str]()
    for path in sorted((database / "posteriors").glob("*.json")):
        posterior = json.loads(path.read_bytes())
        model = database / "models" / "pymc" / f"{posterior['model_name']}.py"
        data = database / "data" / "data" / f"{posterior['data_name']}.json.zip"
        if model.exists() and data.exists():
            sources.setdefault(model.name, _PROGRAM.format(model=str(model), data=str(data)))
    if not sources:
        raise SystemExit(f"{clone} has no PyMC model with data")
    chosen = random.Random(seed).sample(sorted(sources), min(count, len(sources)))
    for name in chosen:
        (folder / name).write_text(sources[name], encoding="utf-8")
    return [folder / name for name in chosen]
