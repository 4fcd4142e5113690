"""Runs the code that PyTensor gives to Numba as Python, to see which way it takes. It compiles nothing.

An intrinsic, such as a call of LAPACK, does nothing here. So the results prove nothing, and a node that met
one hands on what its Op's Python code gives.
"""

import contextlib
import copy
from collections.abc import Callable
from functools import cache, partial
from types import FunctionType
from typing import Any
from unittest import mock

import numpy as np


class _Nothing(int):
    """What an intrinsic returns. It passes for a status, a pointer or a function."""

    def __call__(self, *_: object) -> "_Nothing":
        return self


_intrinsics_met: list[object] = []


@cache
def install() -> None:
    """Before the dispatch is imported. Afterwards this process cannot compile with Numba."""
    import numba.extending
    from numba.core import extending, registry, types
    from numba.np import linalg

    def meet(intrinsic: object, *_: object, **__: object) -> _Nothing:
        _intrinsics_met.append(intrinsic)
        return _Nothing()

    registry.CPUDispatcher.__call__ = lambda self, *arguments, **options: self.py_func(*arguments, **options)
    extending._Intrinsic.__call__ = meet  # type: ignore[method-assign, assignment]
    types.Number.__numpy_dtype__ = property(lambda self: np.dtype(self.name))  # type: ignore[attr-defined]
    linalg._copy_to_fortran_order = partial(np.array, order="F")
    numba.extending.overload = extending.overload = partial(_overload, extending.overload)

    from pytensor.link.numba.dispatch import basic

    basic.numba_funcify_ensure_cache = partial(_funcify, basic.numba_funcify_ensure_cache)


def in_python(call: Callable[[], object]) -> object:
    # LAPACK is asked how much room it needs, and the answer must not be whatever memory held.
    with mock.patch.object(np, "empty", np.zeros), np.errstate(all="ignore"):
        return call()


def _overload(register: Callable[..., Any], stub: Any, *arguments: Any, **options: Any) -> Any:
    """Calls of PyTensor's stub then go through the code that Numba would choose for their types."""

    def decorate(choose: Callable[..., Any]) -> Any:
        is_plain = isinstance(stub, FunctionType) and not stub.__closure__ and not stub.__kwdefaults__
        if is_plain and stub.__module__.startswith("pytensor."):
            original = FunctionType(stub.__code__, stub.__globals__, stub.__name__, stub.__defaults__)
            stub.__code__, stub.__defaults__ = _redirected.__code__, None
            stub.__kwdefaults__ = {"_to": partial(_first_that_works, partial(_typed, choose), original)}
        return register(stub, *arguments, **options)(choose)

    return decorate


def _redirected(*arguments: Any, _to: Callable[..., Any], **options: Any) -> Any:
    return _to(*arguments, **options)


def _typed(choose: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    from numba import typeof

    chosen = choose(*map(typeof, arguments), **{name: typeof(value) for name, value in options.items()})
    return chosen(*arguments, **options)


def _first_that_works(
    first: Callable[..., Any], second: Callable[..., Any], *given: Any, **named: Any
) -> Any:
    spare, earlier = copy.deepcopy(given), len(_intrinsics_met)
    try:
        result = first(*given, **named)
        if len(_intrinsics_met) == earlier:
            return result
    except Exception:
        result = _Nothing()
    with contextlib.suppress(Exception):
        if (better := second(*spare, **named)) is not None:  # or it is a stub with no code
            del _intrinsics_met[earlier:]
            return better
    return result


def _funcify(funcify: Callable[..., Any], op: Any, node: Any = None, **options: Any) -> Any:
    from conformance._execution.graphs.unrewritten import run_in_python

    function, key = funcify(op, node=node, **options)
    if node is None or op is not node.op:
        return function, key
    core = _for_one_of_the_batch(funcify, node) if type(op).__name__ == "BlockwiseWithCoreShape" else None

    def by_its_op(*operands: Any) -> Any:
        results = run_in_python(node, operands)
        return results if results[1:] else results[0]

    def step(*operands: Any) -> Any:
        return _first_that_works(core or function, by_its_op, *operands)

    step.__name__, step.py_func = function.__name__, step  # type: ignore[attr-defined]
    return step, key


def _for_one_of_the_batch(funcify: Callable[..., Any], node: Any) -> Callable[..., Any]:
    (batched,) = node.op.fgraph.apply_nodes
    count, axes = len(batched.inputs), batched.op.batch_ndim(node)
    core = batched.op._create_dummy_core_node(node.inputs[:count], propagate_unbatched_core_inputs=True)
    function, _ = funcify(core.op, node=core)

    def run(*operands: Any) -> None:
        _intrinsics_met.append(node)  # as its loop is
        function(*(operand[(0,) * axes + (...,)] for operand in operands[:count]))

    return run
