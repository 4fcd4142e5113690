"""Turns one variant of a case into a PyTensor graph."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.graph.replace import vectorize_graph

from conformance._data.graph import Program, Variable
from conformance._execution.graphs import ops as _ops
from conformance._execution.graphs.releases import ancestors
from conformance._sources.catalog import derivatives
from conformance._sources.catalog.case import Case
from conformance._sources.catalog.operands import Generator, Matrices, Operand, Sparse
from conformance._sources.catalog.samples import BATCH, constants_of
from conformance._sources.catalog.variants import Variant


def build(case: Case, variant: Variant) -> Program:
    constants = constants_of(case, variant)
    inputs = {
        name: variable_for(
            name, _as_given(variant, name, operand), variant.static, any_rows=name == variant.any_rows
        )
        for name, operand in variant.operands.items()
        if name not in constants
    }
    if case.topic:  # a distribution's case makes the whole program, as PyMC would
        return case.function(**inputs)
    baked = {name: pt.constant(value) for name, value in constants.items()}

    def written(replaced: Mapping[Variable, Variable]) -> tuple[list[Variable], list[Any]]:
        operands = {name: _operand(variant, name, replaced.get(v, v)) for name, v in inputs.items()}
        operands |= {name: operands[other] for name, other in variant.tied}
        return split_result(case.function(**operands, **baked, **variant.parameters))

    outputs, updates = written({})
    subject = case.subject or _ops.subject_of([*outputs, *(new for _, new in updates)])
    length = BATCH if variant.static else None
    stacks = {
        variable: pt.tensor(name, dtype=variable.dtype, shape=(length, *variable.type.shape))
        for name, variable in inputs.items()
        if name in variant.batched
    }
    outputs = vectorize_graph(outputs, stacks) if stacks else outputs
    program = Program([stacks.get(v, v) for v in inputs.values()], outputs, updates, subject=subject)
    wrt = [v for name, v in zip(inputs, program.inputs, strict=True) if name in variant.gradient]

    if variant.shapes:
        shaped = [result for result in outputs or program.results if hasattr(result, "ndim")]
        if variant.static and not any(result.ndim for result in shaped):  # the steps to them may have axes
            shaped += [v for v in ancestors(shaped) if type(v.type) is pt.TensorType and v.ndim]
        program.outputs, program.updates = [*map(pt.shape, shaped)], []
    elif variant.derivative == "forward":
        derivatives.push_forward(program, wrt, lambda moved: written(moved)[0])
    elif variant.derivative == "second":
        derivatives.take_second_derivative(program, wrt)
    elif variant.derivative:
        derivatives.take_gradient(program, wrt)
        program.by_autodiff = variant.derivative == "autodiff"
    elif case.expect is not None:
        inexact = all(
            str(getattr(r.type, "dtype", "")).startswith(("float", "complex")) for r in program.results
        )
        program.expect = partial(_expectation, case, variant, list(inputs), constants, inexact)
    return program


def _as_given(variant: Variant, name: str, operand: Operand) -> Operand:
    return replace(operand, shape=operand.shape[::-1]) if name in variant.turned else operand


def _operand(variant: Variant, name: str, variable: Variable) -> Variable:
    """Libraries differ in how they share a derivative between the halves of a symmetric matrix."""
    operand, variable = variant.operands[name], variable.T if name in variant.turned else variable
    symmetric = isinstance(operand, Matrices) and operand.kind in ("symmetric", "positive_definite")
    averaged = symmetric and variant.derivative not in (None, "grad", "reverse")
    return (variable + variable.mT) / 2 if averaged else variable


def variable_for(name: str, operand: Operand, static: bool, any_rows: bool = False) -> Variable:
    if isinstance(operand, Generator):
        return pytensor.shared(np.random.default_rng(0), name=name)
    if isinstance(operand, Sparse):
        from pytensor import sparse

        return sparse.matrix(operand.format, name=name, dtype=operand.dtype)
    shape = tuple(n if static or n == 1 else None for n in operand.shape)
    shape = (None, *shape[1:]) if any_rows else shape
    if operand.is_shared:
        return pytensor.shared(np.zeros(operand.shape, operand.dtype), name=name, shape=shape)
    return pt.tensor(name, dtype=operand.dtype, shape=shape)


def split_result(result: Any) -> tuple[list[Variable], list[tuple[Variable, Variable]]]:
    """A case returns variables, and a dict where it updates shared ones."""
    parts = list(result) if isinstance(result, list | tuple) else [result]
    outputs = [part for part in parts if not isinstance(part, dict)]
    if not parts or not all(isinstance(output, pytensor.graph.Variable) for output in outputs):
        raise TypeError(f"a case returns PyTensor variables, not {result!r}")
    return outputs, [pair for part in parts if isinstance(part, dict) for pair in part.items()]


def _expectation(
    case: Case,
    variant: Variant,
    names: list[str],
    constants: dict[str, Any],
    inexact: bool,
    values: Sequence[Any],
) -> list[Any]:
    given = dict(zip(names, values, strict=True)) | constants
    given |= {name: given[name].T for name in variant.turned}
    for name, operand in variant.operands.items():
        # NumPy would take exp of an int8 in float16; the expectation should be the best there is.
        if inexact and operand.is_data and (name in variant.retyped or operand.dtype.startswith("float")):
            given[name] = given[name].astype(np.promote_types(operand.dtype, "float64"))

    def once(arguments: dict[str, Any]) -> list[Any]:
        assert case.expect is not None
        arguments = arguments | {name: copy.deepcopy(arguments[other]) for name, other in variant.tied}
        result = case.expect(*(arguments[name] for name in case.operands), **variant.parameters)
        return list(result) if isinstance(result, list | tuple) else [result]

    if not variant.batched:
        return once(given)
    # A copy for each, since an expectation may write into its arguments.
    members = [
        once(copy.deepcopy(given | {name: given[name][n] for name in variant.batched})) for n in range(BATCH)
    ]
    return [np.stack(results) for results in zip(*members, strict=True)]
