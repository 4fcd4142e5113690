"""The tests that an edit adds or changes."""

import ast
import contextlib
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from conformance._history.changed.checkout import Checkout
from conformance._sources.varying.their_tests import Tests


def edited_tests(checkout: Checkout, edited_files: Collection[str]) -> Tests:
    """Then the files that stand for the edited modules, as `tests/a/test_b.py` does for `pytensor/a/b.py`."""
    functions = {
        name
        for path, before in checkout.tests.items()
        for name, _ in _functions(path.read_bytes()) - _functions(before)
    }
    modules = (PurePosixPath(path) for path in edited_files)
    mirrors = (checkout.root / "tests" / module.with_name(f"test_{module.name}") for module in modules)
    paths = dict.fromkeys([*checkout.tests, *filter(Path.is_file, mirrors)])
    return Tests(tuple(paths), frozenset(functions))


def _functions(source: bytes) -> set[tuple[str, str]]:
    with contextlib.suppress(SyntaxError):  # pytest will say so
        nodes = ast.walk(ast.parse(source))
        return {(node.name, ast.dump(node)) for node in nodes if isinstance(node, ast.FunctionDef)}
    return set()
