"""The files of a PyTensor checkout, now and at a commit. It only reads: git is asked nothing that writes."""

import contextlib
import os
import py_compile
import sys
from dataclasses import dataclass
from importlib.util import cache_from_source
from pathlib import Path

from conformance._data.errors import UsageError
from conformance._execution.cache.store import Store, digest
from conformance._execution.processes.commands import run_command

# By path below the `pytensor` folder.
Files = dict[str, bytes]
_BUILT = (".so", ".pyd", ".dylib")
# A git hook sets these, relative to the folder that it runs in.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")
_VERSION_FILE = "_version.py"


@dataclass(frozen=True)
class Checkout:
    commit: str
    old: Files
    new: Files
    # The folder that holds the package, and the test files below it that differ, as they were.
    root: Path
    tests: dict[Path, bytes]

    @classmethod
    def at(cls, package: Path, ref: str) -> "Checkout":
        """What git ignores, such as a compiled extension, is taken to be the same on both sides."""
        if _git(package, "ls-files", "--error-unmatch", "__init__.py") is None:
            raise UsageError(
                f"--changed needs a git checkout of PyTensor, and git does not track {package}: "
                "install a clone with `pip install -e`, or put it on PYTHONPATH"
            )
        found = _git(package, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        if found is None:
            raise UsageError(
                f"{ref!r} is no commit of the checkout in {package}; a shallow clone may lack it"
            )
        commit = found.decode().strip()
        new = files_in(package)
        old = _committed(package, commit)
        if "__init__.py" not in old:
            raise UsageError(f"{ref} has no {package.name}/__init__.py")
        ignored = set(_listed(package, "ls-files", "--others", "--ignored", "--exclude-standard"))
        old = {name: new[name] for name in new if name in ignored or name.endswith(_BUILT)} | old
        if b"git_pieces_from_vcs" in new.get(_VERSION_FILE, b""):
            old[_VERSION_FILE] = new[_VERSION_FILE] = _fixed_version(package, commit)
        return cls(commit, old, new, package.parent, _tests_before(package.parent, commit))


def files_in(package: Path) -> Files:
    return {
        name: path.read_bytes()
        for path in package.rglob("*")
        if _is_source(name := path.relative_to(package).as_posix()) and path.is_file()
    }


def write_copy(files: Files, package: Path, store: Store) -> None:
    """With bytecode, since a dozen processes will import it. That is checked against the source's hash."""
    for name, content in files.items():
        path = package / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        if path.suffix != ".py":
            continue
        compiled, key = Path(cache_from_source(str(path))), digest("bytecode", sys.version, content)
        if (stored := store.get(key)) is not None:
            compiled.parent.mkdir(parents=True, exist_ok=True)
            compiled.write_bytes(stored)
            continue
        with contextlib.suppress(py_compile.PyCompileError):  # importing it will say what is wrong
            checked = py_compile.PycInvalidationMode.CHECKED_HASH
            py_compile.compile(str(path), doraise=True, invalidation_mode=checked)
            store.put(key, compiled.read_bytes())


def _tests_before(root: Path, commit: str) -> dict[Path, bytes]:
    # Not `git diff`, which may refresh the index.
    names = [
        *_listed(root, "diff-index", "--name-only", "--relative", commit),
        *_listed(root, "ls-files", "--others", "--exclude-standard"),
    ]
    tests = (name for name in names if Path(name).match("test_*.py") and (root / name).is_file())
    before = {root / name: _git(root, "show", f"{commit}:./{name}") or b"" for name in tests}
    return {path: content for path, content in before.items() if content != path.read_bytes()}


def _is_source(name: str) -> bool:
    return not any(part == "__pycache__" or part.startswith(".") for part in name.split("/"))


def _committed(package: Path, commit: str) -> Files:
    """Not by `git archive`, which leaves out and rewrites files as .gitattributes says."""
    blobs = {}
    for entry in _listed(package, "ls-tree", "-r", commit):
        about, _, name = entry.partition("\t")
        _, kind, blob = about.split()
        if kind == "blob" and _is_source(name):
            blobs[name] = blob
    output = _git(package, "cat-file", "--batch", given="".join(f"{b}\n" for b in blobs.values())) or b""
    files, start = {}, 0
    for name in blobs:
        end = output.find(b"\n", start)
        header = output[start:end].split()
        if header[1:2] != [b"blob"]:
            raise UsageError(f"git cannot read {name} of commit {commit[:10]}")
        start = end + int(header[2]) + 2
        files[name] = output[end + 1 : start - 1]
    return files


def _fixed_version(package: Path, commit: str) -> bytes:
    """A checkout asks git for its version, and a copy cannot. The ledger and the cases need one."""
    tag = _git(package, "describe", "--tags", "--abbrev=0", "--match=rel-*", commit) or b"0"
    version = f"{tag.decode().strip().removeprefix('rel-')}+checkout"
    return f"def get_versions():\n    return {{'version': {version!r}}}\n".encode()


def _listed(package: Path, command: str, *words: str) -> list[str]:
    output = _git(package, command, "-z", *words)
    if output is None:
        raise UsageError(f"`git {command}` fails in {package}")
    return os.fsdecode(output).split("\0")[:-1]


def _git(package: Path, *words: str, given: str = "") -> bytes | None:
    variables = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    try:
        done = run_command(["git", "-C", package, *words], variables, given=given)
    except FileNotFoundError:
        raise UsageError("--changed needs git, and there is none on the path") from None
    return None if done.status else done.output
