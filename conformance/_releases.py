"""Everything that differs between PyTensor releases, from 2.35.1 on."""

from importlib.util import find_spec
from typing import Any

import pytensor
from packaging.version import InvalidVersion, Version
from pytensor.graph.replace import clone_replace
from pytensor.graph.traversal import ancestors, applys_between, graph_inputs, toposort

if find_spec("pytensor.compile.maker"):
    from pytensor.compile.executor import Function
    from pytensor.compile.maker import FunctionMaker
else:
    from pytensor.compile.function.types import Function, FunctionMaker

__all__ = ["Function", "FunctionMaker", "ancestors", "applys_between", "graph_inputs", "toposort"]

OLDEST = "2.35.1"


def at_least(release: str) -> bool:
    """A checkout without tags has no usable version, and counts as new."""
    try:
        installed = Version(pytensor.__version__)
    except InvalidVersion:
        return True
    return installed.major == 0 or installed >= Version(release)


def inner_graph_applied(node: Any) -> list[Any]:
    """The outputs of an OpFromGraph node, written in terms of its inputs."""
    inner = node.op.fgraph
    replacements = dict(zip(inner.inputs, node.inputs, strict=True))
    # Newer releases freeze inner graphs.
    return list(
        inner.bind(replacements) if hasattr(inner, "bind") else clone_replace(inner.outputs, replacements)
    )
