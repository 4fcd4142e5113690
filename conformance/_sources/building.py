"""Turns one variant of a case into a PyTensor graph."""

import copy
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.graph.replace import vectorize_graph

from conformance._model.graph import Program, Variable
from conformance._pytensor import ops as _ops
from conformance._sources.case import Case
from conformance._sources.operands import Generator, Operand, Sparse
from conformance._sources.samples import BATCH, constants_of
from conformance._sources.variants import Variant


def build(case: Case, variant: Variant) -> Program:
    constants = constants_of(case, variant)
    inputs = {
        name: variable_for(name, operand, variant.static)
        for name, operand in variant.operands.items()
        if name not in constants
    }
    baked = {name: pt.constant(value) for name, value in constants.items()}
    outputs, updates = split_result(case.function(**inputs, **baked, **variant.parameters))
    subject = case.subject or _ops.subject_of([*outputs, *(new for _, new in updates)])

    if variant.batched:
        length = BATCH if variant.static else None
        stacks = {
            name: pt.tensor(name, dtype=inputs[name].dtype, shape=(length, *inputs[name].type.shape))
            for name in inputs
            if name in variant.batched
        }
        outputs = vectorize_graph(outputs, {inputs[name]: stack for name, stack in stacks.items()})
        inputs |= stacks

    program = Program(list(inputs.values()), outputs, updates, subject=subject)
    if variant.gradient:
        program.weighted = [output for output in outputs if output.dtype.startswith("float")]
        weights = [
            pt.tensor(f"weights_{n}", dtype=output.dtype, shape=output.type.shape)
            for n, output in enumerate(program.weighted)
        ]
        program.inputs += weights
        # Squared, so that the free signs of a factor drop out. Weighted, or an orthonormal factor would too.
        pairs = zip(weights, program.weighted, strict=True)
        program.cost = pt.add(*((weight * pt.sqr(output)).sum() for weight, output in pairs))
        program.wrt = tuple(n for n, name in enumerate(inputs) if name in variant.gradient)
        wrt = [program.inputs[n] for n in program.wrt]
        program.outputs = pytensor.grad(program.cost, wrt, disconnected_inputs="ignore")
    elif case.expect is not None:
        inexact = all(
            str(getattr(r.type, "dtype", "")).startswith(("float", "complex")) for r in program.results
        )
        program.expect = partial(_expectation, case, variant, list(inputs), constants, inexact)
    return program


def variable_for(name: str, operand: Operand, static: bool) -> Variable:
    if isinstance(operand, Generator):
        return pytensor.shared(np.random.default_rng(0), name=name)
    if isinstance(operand, Sparse):
        from pytensor import sparse

        return sparse.matrix(operand.format, name=name, dtype=operand.dtype)
    shape = tuple(n if static or n == 1 else None for n in operand.shape)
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
    for name, operand in variant.operands.items():
        # NumPy would take exp of an int8 in float16; the expectation should be the best there is.
        if inexact and operand.is_data and (name in variant.retyped or operand.dtype.startswith("float")):
            given[name] = given[name].astype(np.promote_types(operand.dtype, "float64"))

    def once(arguments: dict[str, Any]) -> list[Any]:
        assert case.expect is not None
        result = case.expect(*(arguments[name] for name in case.operands), **variant.parameters)
        return list(result) if isinstance(result, list | tuple) else [result]

    if not variant.batched:
        return once(given)
    # A copy for each, since an expectation may write into its arguments.
    members = [
        once(copy.deepcopy(given | {name: given[name][n] for name in variant.batched})) for n in range(BATCH)
    ]
    return [np.stack(results) for results in zip(*members, strict=True)]
