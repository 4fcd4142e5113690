"""`nox -l` lists the sessions. What follows `--` goes to the command that a session runs."""

import contextlib
import re
from pathlib import Path

import nox

nox.needs_version = ">=2025.2"
nox.options.default_venv_backend = "uv"
nox.options.sessions = ["lint", "types", "tests"]

PROJECT = nox.project.load_toml("pyproject.toml")
PINNED = list(nox.project.dependency_groups(PROJECT, "pinned"))
TORCH = list(nox.project.dependency_groups(PROJECT, "pinned-pytorch"))
BACKENDS = ["cvm", "c", "py", "numba", "jax", "mlx", "pytorch"]
SAMPLERS = re.findall(r"^\w.*", Path("tests/samplers.txt").read_text(encoding="utf-8"), re.MULTILINE)
PYMC = SAMPLERS[0]
TESTS_WITH_PYMC = [
    f"tests/test_{name}.py"
    for name in (
        "samplers",
        "own_fits",
        "handed_back",
        "edits",
        "released",
        "models",
        "distributions",
        "causes",
        "evidence",
    )
]
# By the release of PyMC: what the models of the corpus need.
CORPUS = {
    "pinned": ["bambi", "pymc-bart", "pymc-extras"],
    "5.28": ["pymc==5.28.*"],
    "newest": ["pymc-extras", "pymc-marketing", "bambi", "nutpie"],
}
each_backend = nox.parametrize("name", BACKENDS, ids=BACKENDS)


def install(session: nox.Session, pins: list[str], *wanted: str) -> None:
    """Pins are constraints: they choose a version, and install nothing."""
    constraints = Path(session.create_tmp(), "constraints.txt")
    constraints.write_text("\n".join(re.sub(r"\[\w+\]", "", pin) for pin in pins), encoding="utf-8")
    session.install("--compile-bytecode", "--constraint", str(constraints), *wanted)


def install_all_pinned(session: nox.Session, *wanted: str) -> None:
    session.install("--compile-bytecode", "-e", ".", *PINNED, *wanted)


def run_backend(session: nox.Session, name: str, pins: list[str], wanted: list[str], rest: list[str]) -> None:
    extras = PROJECT["project"]["optional-dependencies"]
    extra = next((f"[{extra}]" for extra in (f"{name}-cpu", name) if extra in extras), "")
    install(session, pins, "-e", f".{extra}", *wanted)
    out = Path("reports", re.sub(r"\W+", "-", session.name).strip("-"))
    session.run("pytensor-conformance", "run", "-b", name, f"--out={out}", *rest)


def first_argument(session: nox.Session, what: str) -> tuple[str, list[str]]:
    if not session.posargs:
        session.error(f"give {what} after --")
    return session.posargs[0], session.posargs[1:]


def from_callers_folder(session: nox.Session, module: str) -> None:
    with session.chdir(session.invoked_from):
        root = {"PYTHONPATH": str(Path(__file__).parent)}
        session.run("python", "-P", "-m", module, *session.posargs, env=root)


@nox.session
@each_backend
def backend(session: nox.Session, name: str) -> None:
    """One backend on the pinned versions, with only its own extra."""
    run_backend(session, name, [*PINNED, *TORCH], [], session.posargs)


@nox.session
@each_backend
def release(session: nox.Session, name: str) -> None:
    """One backend on a named PyTensor release, or on the newest of everything: -- 3.3.0, or -- latest"""
    version, rest = first_argument(session, "a PyTensor release, or `latest`,")
    pins = [pin for pin in (*PINNED, *TORCH) if not pin.startswith(("pytensor", "numba"))]
    run_backend(session, name, [] if version == "latest" else [*pins, f"pytensor=={version}"], [], rest)


@nox.session
@each_backend
def checkout(session: nox.Session, name: str) -> None:
    """One backend on a local PyTensor checkout: -- ../pytensor"""
    path, rest = first_argument(session, "the path of a PyTensor checkout")
    run_backend(session, name, [], ["-e", str(Path(session.invoked_from, path))], rest)


@nox.session
def move_ledger(session: nox.Session) -> None:
    """Runs the catalog on a PyTensor release, and writes what it shows into the ledger: -- 3.5.0"""
    version, rest = first_argument(session, "a PyTensor release")
    pins = [pin for pin in PINNED if not pin.startswith(("pytensor", "numba"))]
    install(session, pins, "-e", ".[numba,jax,mlx-cpu]", f"pytensor=={version}")
    # The pinned PyMC, or else any. If none takes this release, its graphs keep what the ledger says of them.
    for wanted in (PYMC, "pymc"):
        with contextlib.suppress(nox.command.CommandFailed):
            session.run("uv", "pip", "install", wanted, f"pytensor=={version}", external=True)
            break
    session.run(
        "pytensor-conformance", "run", "--out=reports/move", *(rest or ["--full"]), success_codes=(0, 1)
    )
    session.run("pytensor-conformance", "update", "reports/move", "--into=reports/known")


@nox.session
def arm64(session: nox.Session) -> None:
    """The quick tier on arm64, emulated unless this machine is one. Further words go to `run`."""
    install(session, PINNED, "-e", ".[numba,jax]")
    words = [
        "run",
        "--timeout=600",
        "--out=reports/arm64",
        *(session.posargs or ["-b", "c", "-b", "py", "-b", "numba", "-b", "jax"]),
    ]
    session.run("python", "-m", "benchmarks.arm64", str(Path(session.create_tmp(), "arm64")), *words)


@nox.session
def tests(session: nox.Session) -> None:
    """The harness's own tests."""
    install_all_pinned(session, *nox.project.dependency_groups(PROJECT, "test"))
    session.run("pytest", "-n", "auto", *session.posargs)


@nox.session
def samplers(session: nox.Session) -> None:
    """The tests that need the real PyMC and its samplers."""
    install_all_pinned(session, *nox.project.dependency_groups(PROJECT, "test"), *SAMPLERS)
    session.run("pytest", "-n", "auto", *TESTS_WITH_PYMC, *session.posargs)


@nox.session
def distributions(session: nox.Session) -> None:
    """PyMC's distributions on the pinned versions: on the reference, Numba, JAX and MLX."""
    install_all_pinned(session, PYMC)
    words = ["run", "--full", "-k", "pymc/", "--out=reports/distributions"]
    session.run("pytensor-conformance", *words, *session.posargs)


@nox.session
def likelihoods(session: nox.Session) -> None:
    """`check` raises no false alarm on 20 sound models, each under every sampler."""
    install_all_pinned(session, *SAMPLERS)
    session.run("python", "-m", "benchmarks.likelihoods", *session.posargs)


@nox.session
def check_cost(session: nox.Session) -> None:
    """What `check --own-backend` adds to programs: -- PATH... Without one, to generated large models."""
    install_all_pinned(session, *SAMPLERS, "bambi", "pymc-bart", "pymc-extras")
    paths = (str(Path(session.invoked_from, path)) for path in session.posargs)
    session.run("python", "-m", "benchmarks.check_cost", *paths)


@nox.session
@nox.parametrize("pymc", list(CORPUS), ids=list(CORPUS))
def corpus(session: nox.Session, pymc: str) -> None:
    """`check` on sound models: -- FOLDER... --posteriordb CLONE. With `newest`, on pymc-marketing's too."""
    if pymc == "pinned":
        install_all_pinned(session, *SAMPLERS, *CORPUS[pymc])
    else:
        session.install(".", *CORPUS[pymc])
    own = ["benchmarks/models/helpers", *["benchmarks/models/marketing"] * (pymc == "newest")] * (
        pymc != "5.28"
    )
    paths = (
        word if not Path(session.invoked_from, word).exists() else str(Path(session.invoked_from, word))
        for word in session.posargs
    )
    session.run("python", "-m", "benchmarks.corpus", "benchmarks/models/pymc", *own, *paths)


@nox.session
def score_test(session: nox.Session) -> None:
    """The false alarms and the power of the test of a sampler's draws."""
    install_all_pinned(session, PYMC)
    session.run("python", "-m", "benchmarks.score_test", *session.posargs)


@nox.session
def model(session: nox.Session) -> None:
    """`check` on one PyMC model, whose chains are spawned as on a Mac."""
    install_all_pinned(session, PYMC)
    words = ["check", "tests/spawned_model.py", "--device=cpu", "--out=reports/model"]
    session.run("pytensor-conformance", *words, *session.posargs)


@nox.session
def pymc_faults(session: nox.Session) -> None:
    """`check` catches 95% of 40 faults that are planted in PyMC: -- --seed N"""
    install_all_pinned(session, PYMC)
    session.run("python", "-m", "benchmarks.pymc_faults", *session.posargs)


@nox.session
def exported(session: nox.Session) -> None:
    """Judges each distribution that `pymc.dims` and pymc-extras export."""
    install_all_pinned(session, PYMC, "pymc-extras")
    session.run("python", "-m", "benchmarks.exported")


@nox.session
def lint(session: nox.Session) -> None:
    """Ruff's checks and formatting."""
    session.install("ruff")
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")


@nox.session
def types(session: nox.Session) -> None:
    """Mypy on the source, and the layers of its imports."""
    install(session, PINNED, "-e", ".", "mypy", "nox", "import-linter")
    session.run("mypy")
    session.run("lint-imports")


@nox.session
def founding(session: nox.Session) -> None:
    """The three founding reports show on the releases that had them, and on no other."""
    install_all_pinned(session)
    session.run("python", "-m", "benchmarks.founding")


@nox.session
def recall(session: nox.Session) -> None:
    """How many fixed bugs the catalog flags: -- FOLDER, which holds a manifest.json"""
    folder, rest = first_argument(session, "a folder of bug scripts")
    install_all_pinned(session)
    session.run("python", "-m", "benchmarks.recall", str(Path(session.invoked_from, folder)), *rest)


@nox.session
def scripts(session: nox.Session) -> None:
    """How many bug scripts `check` flags and reduces: -- FOLDER, which holds a manifest.json"""
    folder, rest = first_argument(session, "a folder of bug scripts")
    install_all_pinned(session)
    session.run("python", "-m", "benchmarks.bug_scripts", str(Path(session.invoked_from, folder)), *rest)


@nox.session
def reproducers(session: nox.Session) -> None:
    """Each ledger entry's reproducer still fails on the pinned versions."""
    install_all_pinned(session, *TORCH, PYMC)
    session.run("python", "-m", "benchmarks.reproducers", *session.posargs)


@nox.session
def ranges(session: nox.Session) -> None:
    """Each ledger entry holds on the PyTensor releases that it says. -- --write corrects them."""
    install_all_pinned(session)
    session.run("python", "-m", "benchmarks.ranges", *session.posargs)


@nox.session
def bug_reports(session: nox.Session) -> None:
    """The scripts in the reports of the 20 worst causes fail as printed."""
    install_all_pinned(session, PYMC)
    session.run("python", "-m", "benchmarks.bug_reports", *session.posargs)


@nox.session
def regression_tests(session: nox.Session) -> None:
    """The tests of the causes fail as printed, in an environment without this project."""
    install_all_pinned(session, PYMC)
    bare = Path(session.create_tmp(), "bare")
    session.run("uv", "venv", "--clear", str(bare), external=True)
    session.run(
        "uv",
        "pip",
        "install",
        f"--python={bare}",
        *PINNED,
        PYMC,
        "pytest-xdist",
        "pytest-timeout",
        external=True,
    )
    session.run("python", "-m", "benchmarks.regression_tests", str(bare / "bin" / "python"), *session.posargs)


@nox.session
def order(session: nox.Session) -> None:
    """Writes the catalog's order and its index: -- DIR..., which hold a full run"""
    first_argument(session, "the folder of a full run")
    install_all_pinned(session, PYMC)
    session.run("python", "-m", "benchmarks.order", *session.posargs)


@nox.session
def excuses(session: nox.Session) -> None:
    """No `wrong_value` cause in the ledger excuses an error of 100 on top of it."""
    install_all_pinned(session, *TORCH, PYMC)
    session.run("python", "-m", "benchmarks.plus_hundred", *session.posargs)


@nox.session
def changed(session: nox.Session) -> None:
    """`run --changed` catches 30 planted faults. -- --times times a JAX and an MLX edit, cold and warm."""
    install_all_pinned(session)
    session.run("python", "-m", "benchmarks.changed", *session.posargs)


@nox.session
def upstream_commits(session: nox.Session) -> None:
    """`run --changed` on 15 commits that brought in a bug: -- ../pytensor"""
    path, rest = first_argument(session, "the path of a clone of PyTensor")
    # The older commits import these.
    install_all_pinned(session, "cons", "etuples", "logical-unification", "miniKanren")
    session.run("python", "-m", "benchmarks.upstream_commits", str(Path(session.invoked_from, path)), *rest)


@nox.session
def rewrite_commits(session: nox.Session) -> None:
    """`fuzz --rewrite` on 20 fixes, or `run --changed` on 20 late commits: -- fixes|latest CLONE"""
    install_all_pinned(session, "cons", "etuples", "logical-unification", "miniKanren")
    from_callers_folder(session, "benchmarks.rewrite_commits")


@nox.session
def rewrite_mutants(session: nox.Session) -> None:
    """`run --changed` catches 90% of 40 mutants in rewrites: -- --seed N [--checkout PATH]"""
    install_all_pinned(session)
    from_callers_folder(session, "benchmarks.mutants.in_rewrites")


@nox.session
def rewrite_record(session: nox.Session) -> None:
    """Varies every rewrite of the pinned PyTensor, and records what each survived: -- --tests PATH"""
    install_all_pinned(session)
    words = ["fuzz", "--rewrite=all", "--out=reports/rewrites", *session.posargs]
    session.run("pytensor-conformance", *words, success_codes=(0, 1))
    session.run("python", "-m", "benchmarks.rewrite_record", "reports/rewrites")


@nox.session
def numba_branches(session: nox.Session) -> None:
    """Writes cases for the branches of Numba's dispatch that no other takes: -- --tests PATH"""
    install_all_pinned(session, "ruff")
    from_callers_folder(session, "benchmarks.numba_branches")


@nox.session
def mutants(session: nox.Session) -> None:
    """The mutation score, beside that of PyTensor's tests: -- --seed N [--count N] [--checkout PATH]"""
    # xarray is for PyTensor's tests of xtensor.
    install_all_pinned(session, "psutil", "xarray", "xarray-einstats")
    from_callers_folder(session, "benchmarks.mutants")


@nox.session
@nox.parametrize("origin", ["wheel", "git"], ids=["wheel", "git"])
def package(session: nox.Session, origin: str) -> None:
    """Installed from a built wheel or a git URL, it runs the catalog from another folder."""
    folder, wanted = Path(session.create_tmp()).absolute(), f"git+{Path.cwd().as_uri()}"
    if origin == "wheel":
        session.run("uv", "build", "--wheel", "--clear", f"--out-dir={folder / 'dist'}", external=True)
        wanted = str(next(folder.glob("dist/*.whl")))
    install(session, PINNED, wanted)
    with session.chdir(folder):
        session.run("pytensor-conformance", "run", "-k", "cumsum", "-b", "c", "-b", "py")
