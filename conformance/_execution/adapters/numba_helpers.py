"""Keeps the helpers that Numba compiles for itself, such as its quicksort, for other processes.

Numba keeps them in memory only, and they are most of what a fresh worker compiles. Each is compiled as
ever, with the same flags. One whose closure or types cannot be told in full is not kept.
"""

import contextlib
import inspect
import pickle
from collections.abc import Callable
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core import compiler, serialize, types
from numba.core.dispatcher import Dispatcher
from numba.core.extending import _Intrinsic
from numba.core.types.misc import Omitted

from conformance._execution.cache.fingerprint import pytensor_folder
from conformance._execution.cache.kept import Kept
from conformance._execution.cache.store import digest

_SOURCES = (str(Path(numba.__file__).parent), str(pytensor_folder() / "link" / "numba"))
_PLAIN = (type(None), bool, int, float, complex, slice, np.number, np.bool_, np.dtype, np.ufunc)
_CLASSES = (types.NumberClass, types.TypeRef)
_CONTEXT_SETTINGS = ("fastmath", "enable_boundscheck", "enable_nrt", "enable_debuginfo")


class Indescribable(Exception):
    pass


def described(value: Any) -> str:
    """The same text in every process, and another for any value that compiles differently."""
    if isinstance(value, _PLAIN) or (isinstance(value, str) and "0x" not in value):
        return f"{type(value).__name__} {value!r}"
    if type(value) in (tuple, list):
        return f"{type(value).__name__}({', '.join(map(described, value))})"
    if type(value) in (set, frozenset, dict):
        return f"{{{', '.join(sorted(map(described, value.items() if type(value) is dict else value)))}}}"
    if isinstance(value, Omitted):  # its key is an address
        return f"omitted {described(value.value)}"
    # The type of a function is made anew in each process.
    if isinstance(value, types.Type) and (
        isinstance(value, _CLASSES) or not isinstance(value, types.Callable)
    ):
        return f"{described(type(value))} {described(value.name)} {described(value.key)}"
    if isinstance(value, FunctionType) and value.__code__.co_filename.startswith(_SOURCES):
        code, cells = value.__code__, [cell.cell_contents for cell in value.__closure__ or ()]
        place = value.__module__, code.co_qualname, code.co_firstlineno, code.co_code.hex()
        return described((*place, cells, value.__defaults__, value.__kwdefaults__))
    if isinstance(value, Dispatcher):
        return described((value.py_func, value.targetoptions, value.locals))
    if isinstance(value, _Intrinsic):
        return described(value._defn)
    if isinstance(value, ModuleType):
        return value.__name__
    # A class, or a function of another library.
    module, name = inspect.getmodule(value), getattr(value, "__name__", "")
    if module and callable(value) and getattr(module, name, None) is value:
        return f"{module.__name__}.{name}"
    raise Indescribable


def keep_helpers(kept: Kept, scope: Callable[[], str], used: Callable[[], set[str]]) -> None:
    """`scope` gives nothing while no helper may be kept, and `used` the parts that may have defined one."""
    compile_anew = compiler.CompilerBase.compile_extra

    def compile_or_recall(pipeline: Any, function: Any) -> Any:
        state = pipeline.state
        if not (scope() and (key := _key(scope(), state, function))):
            return compile_anew(pipeline, function)
        if stored := kept.get(key):
            return _rebuilt(state, stored.content)
        if state.library is not None:
            state.library.enable_object_caching()
        result = compile_anew(pipeline, function)
        with contextlib.suppress(Indescribable, RecursionError, pickle.PicklingError):
            if _stands_alone(result):
                kept.put(serialize.dumps(result._replace(type_annotation="")._reduce()), used(), key)
        return result

    compiler.CompilerBase.compile_extra = compile_or_recall


def _key(scope: str, state: Any, function: Any) -> str | None:
    if not function.__code__.co_filename.startswith(_SOURCES) or inspect.isgeneratorfunction(function):
        return None
    context = state.targetctx
    # A helper inherits these from its caller.
    settings = [repr(getattr(context, name)) for name in _CONTEXT_SETTINGS], type(context.error_model)
    try:
        what = described((function, tuple(state.args), state.return_type, dict(state.locals), settings))
    except (Indescribable, RecursionError, ValueError):  # the last is that of an empty cell
        return None
    return digest("numba helper", scope, what, state.flags.summary(), repr(context.codegen().magic_tuple()))


def _stands_alone(result: Any) -> bool:
    """It holds no address of this process, and no call to a function that was still being compiled."""
    described(result.signature.return_type)
    if result.objectmode or result.lifted or result.library.has_dynamic_globals:
        return False
    return not any("numba.unresolved" in one.name for one in result.library._final_module.global_variables)


def _rebuilt(state: Any, stored: bytes) -> Any:
    result = compiler.CompileResult._rebuild(state.targetctx, *pickle.loads(stored))
    if not state.flags.no_compile:
        state.targetctx.insert_user_function(result.entry_point, result.fndesc, [result.library])
    return result
