"""A cause's script as a test for the suite of the project that has the fault."""

import ast
import re
from pathlib import PurePosixPath
from textwrap import indent, wrap

from conformance._data.causes import Cause

_OPTIONAL = {"jax": "jax", "mlx": "mlx.core", "numba": "numba", "pytorch": "torch"}


def regression_test(name: str, cause: Cause, script: str) -> str:
    """Its settings hold only while it runs, as they must among other tests."""
    lines, tree = script.splitlines(), ast.parse(script)
    imports, flags, taken = [], [], set[int]()
    for node in tree.body:
        own = range(node.lineno - 1, node.end_lineno or node.lineno)
        if isinstance(node, ast.Import | ast.ImportFrom):
            imports.append("\n".join(lines[n] for n in own))
        elif isinstance(node, ast.Assign) and (
            flag := re.fullmatch(r"pytensor\.config\.(\w+)", ast.unparse(node.targets[0]))
        ):
            flags.append(f"{flag[1]}={ast.get_source_segment(script, node.value)}")
        elif not (node is tree.body[0] and ast.get_docstring(tree)):
            continue
        taken.update(own)
    body = "\n".join(line for n, line in enumerate(lines) if n not in taken).strip("\n")
    needed = [] if cause.every_backend else [_OPTIONAL[b] for b in cause.backends[:1] if b in _OPTIONAL]
    skips = [f'pytest.importorskip("{module}")' for module in needed]
    about = [*wrap(" ".join((cause.title or cause.cause).split()), 84), *(cause.upstream or "").split()[:1]]
    parts = [
        *(f"# For {file}" for place in cause.where[:1] if (file := _test_file(place))),
        *["import pytest"] * bool(skips),
        *skips,
        *imports,
        "\n",
        *[f"@pytensor.config.change_flags({', '.join(flags)})"] * bool(flags),
        f"def test_{re.sub(r'[^0-9A-Za-z]', '_', name)}():",
        indent(
            "\n".join([*(f"# {line}" for line in about), re.sub("\n{3,}", "\n\n", body) or "pass"]), "    "
        ),
    ]
    return "\n".join(parts) + "\n"


def _test_file(place: str) -> str:
    """PyTensor and PyMC mirror their packages under tests/, less a few folders and the C code."""
    path = PurePosixPath(" ".join(place.partition("::")[0].split()))
    folders = [part for part in path.parts[1:-1] if part not in ("dispatch", "c_code")]
    name = "" if "c_code" in path.parts or path.suffix != ".py" else f"test_{path.name}"
    return "/".join(["tests", *folders, name]) if path.parts[0].startswith(("pytensor", "pymc")) else ""
