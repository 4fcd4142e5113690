"""A graph as Python source."""

import builtins
import contextlib
import importlib
import keyword
import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.compile.builders import OpFromGraph
from pytensor.graph.basic import Constant
from pytensor.graph.op import HasInnerGraph

from conformance._data.graph import Variable
from conformance._execution.graphs import ops as _ops
from conformance._execution.graphs.releases import inner_graph_of, toposort
from conformance._reduce.literals import Unwritable, array_source, variable_source
from conformance._reduce.spelling import constructor, public_spellings

_INLINE_WIDTH = 60
_TAKEN = """
    np pt pytensor scipy jax sys subprocess faulthandler Scan ScanInfo case fixed each shared
    f got expected values value outputs result rows statistic child mode draws first"""
_LAZY_MODULES = (
    "pytensor.assumptions.specify",
    "pytensor.sparse",
    "pytensor.tensor.signal",
    "pytensor.typed_list",
    "pytensor.xtensor",
)


class GraphWriter:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self._texts: dict[Variable, str] = {}
        self._names = set(_TAKEN.split())

    def name(self, variable: Variable, stem: str = "x") -> str:
        """A name from the user's graph only if it is a harmless identifier."""
        wish = variable.name or ""
        usable = (
            wish.isidentifier()
            and wish.isascii()
            and not keyword.iskeyword(wish)
            and not hasattr(builtins, wish)
        )
        numbered = (f"{stem}{n or ''}" for n in range(len(self._names) + 1))
        name = (
            wish if usable and wish not in self._names else next(n for n in numbered if n not in self._names)
        )
        self._names.add(name)
        self._texts[variable] = name
        return name

    def write(self, results: Sequence[Variable]) -> list[str]:
        """Adds the lines that compute these, and returns an expression for each."""
        nodes = list(toposort(results, blockers=list(self._texts)))
        uses = Counter(variable for node in nodes for variable in node.inputs) + Counter(results)
        for node in nodes:
            if (
                type(node.op).__name__ == "ScalarFromTensor"
                and node.outputs[0] not in results
                and _only_indexes(node, nodes)
            ):
                self._texts[node.outputs[0]] = self._spell(node.inputs[0])
                continue
            text = self._expression(node)
            output = node.outputs[0]
            if _has_stale_type(node):
                self.lines.append(f"{self.name(output, 'v')} = {text}")
                stale = f"{self._texts[output]}.type = {variable_source(output.type)}.type"
                self.lines.append(f"{stale}  # as a rewrite leaves it that learns the shape of an operand")
            elif (
                len(node.outputs) == 1
                and uses[output] == 1
                and (len(text) <= _INLINE_WIDTH or output in results)
            ):
                self._texts[output] = text
            else:
                self.lines.append(f"{', '.join(self.name(v, 'v') for v in node.outputs)} = {text}")
        return [
            self._receiver(result) if isinstance(result, Constant) else self._texts[result]
            for result in results
        ]

    def _spell(self, variable: Variable) -> str:
        if variable in self._texts:
            return self._texts[variable]
        if not isinstance(variable, Constant):
            raise Unwritable(f"the input {variable} has no value")
        if variable.data is None or isinstance(variable.data, slice):
            return repr(variable.data)
        if type(variable.type).__name__ == "ScalarType":
            return f"pytensor.scalar.constant({array_source(variable.data)})"
        return array_source(variable.data)

    def _receiver(self, variable: Variable) -> str:
        text = self._spell(variable)
        if isinstance(variable, Constant) and not text.startswith("pytensor.scalar"):
            return f"pt.constant({text})"
        outside_brackets = text
        while (shorter := re.sub(r"\([^()]*\)|\[[^\[\]]*\]", "", outside_brackets)) != outside_brackets:
            outside_brackets = shorter
        return f"({text})" if " " in outside_brackets else text

    def _expression(self, node: Any) -> str:
        for position, _ in enumerate(self._spellings(node, self._spell, self._receiver)):
            if self._builds(node, position):
                text = list(self._spellings(node, self._spell, self._receiver))[position]
                return (
                    text + "[0]"
                    if isinstance(self._evaluate(node, position), list | tuple) and len(node.outputs) == 1
                    else text
                )
        core = _ops.core_of(node.op)
        if isinstance(core, OpFromGraph) or type(core).__name__ == "Scan":
            op = self._with_inner_graph(core)
            if core is not node.op:
                op = f'pt.blockwise.Blockwise({op}, signature="{_plain_signature(node.op.signature)}")'
            # On older releases these take no arrays.
            operands = (
                self._receiver(v) if isinstance(v, pt.TensorConstant) else self._spell(v) for v in node.inputs
            )
            return f"{op}({', '.join(operands)})"
        constructor(node.op)  # says why, where the Op is not PyTensor's
        raise Unwritable(f"no way is known to write the Op {type(_ops.core_of(node.op)).__name__}")

    def _spellings(self, node: Any, spell: Any, receiver: Any) -> Iterator[str]:
        # Such an error means that this release shapes the Op in another way.
        with contextlib.suppress(AttributeError, TypeError, ValueError, IndexError):
            yield from public_spellings(node, spell, receiver)
        core = _ops.core_of(node.op)
        if not isinstance(core, HasInnerGraph) and type(core).__module__.startswith("pytensor."):
            yield f"{constructor(node.op)}({', '.join(map(spell, node.inputs))})"

    def _evaluate(self, node: Any, position: int) -> Any:
        """Runs a spelling on the node's own inputs. No text of the user's is in it."""
        scope: dict[str, Any] = {"np": np, "pt": pt, "pytensor": pytensor}

        def stand_in(variable: Variable) -> str:
            if isinstance(variable, Constant):
                return self._spell(variable)
            scope[name := f"v{id(variable)}"] = variable
            return name

        def receiver(variable: Variable) -> str:
            return self._receiver(variable) if isinstance(variable, Constant) else stand_in(variable)

        text = next(t for n, t in enumerate(self._spellings(node, stand_in, receiver)) if n == position)
        with warnings.catch_warnings(action="ignore"):
            for module in modules_in(text):
                importlib.import_module(module)
            return eval(text, scope)

    def _builds(self, node: Any, position: int) -> bool:
        try:
            result = self._evaluate(node, position)
            built = list(result) if isinstance(result, list | tuple) else [result]
            ops = [_ops.core_of(n.op) for n in toposort(built, blockers=node.inputs)]
            same_types = all(_alike(a.type, b.type) for a, b in zip(built, node.outputs, strict=True))
        except Unwritable:
            raise
        except Exception:
            return False
        wanted = _ops.core_of(node.op)
        # Indexing and random Ops differ in properties that the public spelling chooses for itself.
        loosely = (
            "Subtensor" in type(wanted).__name__
            or hasattr(wanted, "dist_params")
            or isinstance(wanted, HasInnerGraph)
        )
        return same_types and any(op == wanted or (loosely and type(op) is type(wanted)) for op in ops)

    def _with_inner_graph(self, op: Any) -> str:
        outer, self._texts = self._texts, {}
        inner_inputs, inner_outputs = inner_graph_of(op)
        for variable in inner_inputs:
            self.lines.append(f"{self.name(variable, 'inner')} = {variable_source(variable.type)}")
        inputs, outputs = [self._texts[v] for v in inner_inputs], self.write(inner_outputs)
        self._texts = outer
        graph = f"[{', '.join(inputs)}], [{', '.join(outputs)}]"
        if isinstance(op, OpFromGraph):
            options = f'inline={op.is_inline}, on_unused_input="ignore"'
            return f"pytensor.compile.builders.OpFromGraph({graph}, {options})"
        # `pytensor.scan` is the function, so the classes of the module have to be imported by name.
        info = f"info{len(self.lines)}"
        self.lines.append(f"{info} = {constructor(op.info).removeprefix('pytensor.scan.op.')}")
        return f"Scan({graph}, {info})"


def modules_in(text: str) -> list[str]:
    """The modules that the text names and that `import pytensor` does not load."""
    spelled = text.replace("pt.signal", "pytensor.tensor.signal")
    deep = re.findall(r"\b(pytensor(?!\.compile\.mode)(?:\.[a-z_]\w*)+)\.[A-Z_]\w*\(", spelled)
    return sorted(
        {
            *deep,
            *(
                module
                for module in (*_LAZY_MODULES, "scipy.sparse", "scipy.stats")
                if f"{module}." in spelled
            ),
        }
    )


def imports_for(body: str) -> list[str]:
    modules = ["numpy as np", "pytensor", "pytensor.tensor as pt", *modules_in(body)]
    lines = [
        f"import {module}"
        for module in sorted(modules)
        if re.search(rf"\b{module.split()[-1].partition('.')[0]}\.|pt\.signal", body)
    ]
    return lines + (["from pytensor.scan.op import Scan, ScanInfo"] if "ScanInfo(" in body else [])


def _has_stale_type(node: Any) -> bool:
    """Its operands say that an axis has length 1, and its result does not."""
    with contextlib.suppress(Exception):
        (declared,), (fresh,) = node.outputs, node.op.make_node(*node.inputs).outputs
        return any(
            old is None and new == 1 for old, new in zip(declared.type.shape, fresh.type.shape, strict=True)
        )
    return False


def _plain_signature(signature: str) -> str:
    return re.sub(r"[^\w(),>-]", "", signature)


def _alike(first: Any, second: Any) -> bool:
    return type(first) is type(second) and all(
        getattr(first, a, None) == getattr(second, a, None) for a in ("dtype", "ndim")
    )


def _only_indexes(node: Any, nodes: Sequence[Any]) -> bool:
    """Indexing converts its operands to scalars by itself."""
    return all("Subtensor" in type(other.op).__name__ for other in nodes if node.outputs[0] in other.inputs)
