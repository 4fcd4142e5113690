"""The finds as a case file."""

import re
import zlib
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pytensor.tensor as pt

from benchmarks.numba_branches.branches import Branch
from benchmarks.numba_branches.search import Find
from conformance._data.graph import Program, Sample, Variable
from conformance._execution.graphs import ops as _ops
from conformance._execution.graphs.pickled import copied, detached
from conformance._execution.graphs.releases import ancestors
from conformance._reduce.literals import Unwritable, array_source
from conformance._reduce.source import GraphWriter, imports_for
from conformance._sources.varying.premises import WITH_FREE_SIGNS

_OPENING = '''"""Graphs that take branches of Numba's dispatch which no other case takes.

`nox -s numba_branches` writes this file. To keep a case through that, move it to another.
"""'''
_COMMON_IMPORTS = ("import numpy as np", "import pytensor.tensor as pt")
_DECIMALS, _LARGEST_OPERAND = 2, 110


def case_of(find: Find, wanted: Collection[Branch]) -> tuple[str, str]:
    """Its name and its source, with the samples that those branches need. May raise Unwritable."""
    samples, left = [find.samples[0][0]], set(wanted) - find.samples[0][1]
    for sample, taken in sorted(find.samples[1:], key=lambda pair: -len(pair[1] & left)):
        if (taken & left or len(samples) < 2) and _fits(sample, samples[0]):
            samples, left = [*samples, sample], left - taken
    if not all(hasattr(result, "dtype") for result in find.specimen.outputs):
        raise Unwritable("a list cannot be judged")
    program = detached(Program(find.specimen.inputs, list(find.specimen.outputs)))
    writer, operands, declared = GraphWriter(), [], {}
    for n, variable in enumerate(program.inputs):
        operand, given = _operand(variable, [sample.arguments[n].value for sample in samples])
        given.name = "xyzuvw"[n] if n < 6 else None
        operands.append(f"{writer.name(given)}={operand}")
        declared[variable] = _as_declared(given, variable)
    arrays = (v for v in ancestors(program.outputs) if isinstance(v, pt.TensorConstant) and v.data.size > 4)
    declared |= {v: pt.constant(_rounded(v.data)) for v in arrays}
    outputs = copied(program.outputs, declared)
    for variable in ancestors(outputs):
        variable.name = None
    results = ", ".join(writer.write(outputs))
    kinds = [type(_ops.core_of(node.op)).__name__ for node in find.specimen.nodes]
    body = "".join(f"    {line}\n" for line in (*writer.lines, f"return {results}"))
    signature = f"({', '.join(operands)}):\n{body}"
    subject = re.sub(r"\W+", "_", "_".join(_ops.subject_of(outputs)[:2])).lower()
    name = f"{subject}_{zlib.crc32(signature.encode()) % 16**4:04x}"
    options = "(determined=np.abs)" * bool({*kinds} & {*WITH_FREE_SIGNS})
    return name, f"@numba_case{options}\ndef {name}({', '.join(operands)}):\n{_imports_in(body)}{body}"


def _imports_in(body: str) -> str:
    """The file has to load on an older release, which may lack these modules."""
    lines = "".join(f"    {line}\n" for line in imports_for(body) if line not in _COMMON_IMPORTS)
    return lines and f"{lines}\n"


def file_of(cases: Sequence[str], release: str) -> str:
    body = "\n\n".join(cases)
    names = [name for name in ("fixed", "generator", "sparse") if f"={name}(" in body]
    imports = [
        "from functools import partial\n",
        *_COMMON_IMPORTS,
        f"\nfrom conformance import {', '.join(['case', *names])}\n",
        f'numba_case = partial(case, only_on="numba", without="static shapes", since="{release}")',
    ]
    return "\n".join([_OPENING, "", *imports, "", "", body])


def _fits(sample: Sample, first: Sample) -> bool:
    """A case declares the axes that have length 1 in its first sample."""
    shapes = ([np.shape(argument.value) for argument in one.arguments] for one in (first, sample))
    return all(m == 1 for pair in zip(*shapes, strict=True) for n, m in zip(*pair, strict=True) if n == 1)


def _operand(variable: Variable, values: list[Any]) -> tuple[str, Variable]:
    """Its source, and the variable that the case gets for it."""
    declared = variable.type
    if _ops.is_generator(variable):
        return "generator()", declared()
    if hasattr(declared, "format"):
        rows, columns = values[0].shape
        return f'sparse({rows}, {columns}, "{declared.format}", "{declared.dtype}")', declared()
    if type(declared) is not pt.TensorType or max(map(np.size, values)) > _LARGEST_OPERAND:
        raise Unwritable(f"no operand stands for {declared}")
    shape = tuple(1 if n == 1 else None for n in values[0].shape)
    sources = ", ".join(array_source(_rounded(value)) for value in values)
    return f"fixed({sources})", pt.tensor(dtype=declared.dtype, shape=shape)


def _rounded(value: np.ndarray) -> np.ndarray:
    return np.round(value, _DECIMALS) if value.dtype.kind in "fc" else value


def _as_declared(given: Variable, wanted: Variable) -> Variable:
    if type(given.type) is not pt.TensorType or given.type.shape == wanted.type.shape:
        return given
    if any(n == 1 and m is None for n, m in zip(given.type.shape, wanted.type.shape, strict=True)):
        raise Unwritable("an axis of length 1 would be declared as such")
    return pt.specify_shape(given, wanted.type.shape)
