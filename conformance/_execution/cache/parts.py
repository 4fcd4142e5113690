"""PyTensor's source as *parts*, which only some graphs execute, and the *trunk*, which is all the rest.

A part is the body of a function among the rewrites, or of a backend's dispatch for an Op.
"""

import ast
import pickle
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from conformance._execution.cache.fingerprint import pytensor_files
from conformance._execution.cache.store import Store, digest

_DISPATCH = re.compile(r"register\w*funcify|(funcify\w*|sample_fn|in_place_fn)\.register")
_CACHING = re.compile(r"\b(lru_)?cache\b(?!=)")


@dataclass
class File:
    trunk: str
    # By qualified name: a digest of the body.
    parts: dict[str, str] = field(default_factory=dict)
    # The functions that remember their results, and so serve later graphs without running again.
    caching: set[str] = field(default_factory=set)
    # The modules of rewrites that it imports.
    imports: set[str] = field(default_factory=set)


def name_of_part(path: str, function: str) -> str:
    return f"{path}::{function}"


def backend_of(path: str) -> str | None:
    """The JIT backend in whose folder it lies."""
    return next((name for name in _jit_backends() if path.startswith(f"link/{name}/")), None)


@cache
def _jit_backends() -> set[str]:
    return {match[1] for path in pytensor_files() if (match := re.match(r"link/(\w+)/dispatch/", path))}


def is_of_rewrites(path: str) -> bool:
    """The machinery in `graph` serves all alike."""
    return "rewriting" in path and not path.startswith("graph/")


@cache
def files_in(store: Store) -> dict[str, File]:
    """By their paths below `pytensor`. Splitting takes a second, so the result is kept."""
    contents = pytensor_files()
    key = digest("parts", Path(__file__).read_bytes(), *(one for pair in contents.items() for one in pair))
    if not (stored := store.get(key)):
        store.put(key, stored := pickle.dumps({path: _split(path, text) for path, text in contents.items()}))
    return pickle.loads(stored)


def _split(path: str, content: bytes) -> File:
    has_parts = is_of_rewrites(path) or backend_of(path)
    if not path.endswith(".py") or not (has_parts or re.search(rb"@.*cache\b", content)):
        return File(digest(content))
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(content)
    except (SyntaxError, ValueError):  # importing it will say so
        return File(digest(content))
    lines, file = content.splitlines(), File("")
    for name, function in reversed([*_functions(tree.body)]):
        decorators = " ".join(map(ast.unparse, function.decorator_list))
        body = slice(function.body[0].lineno - 1, function.end_lineno)
        if _CACHING.search(decorators):
            file.caching.add(name)
        elif body.start >= function.lineno and (is_of_rewrites(path) or _DISPATCH.search(decorators)):
            file.parts[name] = digest(file.parts.get(name, ""), *lines[body])
            del lines[body]
    modules = (node.module or "" for node in ast.walk(tree) if isinstance(node, ast.ImportFrom))
    file.imports = {
        f"{name.partition('.')[2].replace('.', '/')}.py" for name in modules if "rewriting" in name
    }
    file.trunk = digest(b"\n".join(lines))
    return file


def _functions(statements: list[ast.stmt], owner: str = "") -> Iterator[tuple[str, ast.FunctionDef]]:
    for node in statements:
        if isinstance(node, ast.FunctionDef):
            yield owner + node.name, node
        elif isinstance(node, ast.ClassDef):
            yield from _functions(node.body, f"{owner}{node.name}.")
