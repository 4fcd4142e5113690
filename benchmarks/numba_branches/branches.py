"""The branches that a graph takes in Numba's dispatch, and in the source that the dispatch writes."""

import ast
import contextlib
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from types import CodeType, FrameType
from typing import Any

import numpy as np
import pytensor

from conformance._data.graph import Program, Sample
from conformance._execution.adapters import numba_in_python
from conformance._execution.adapters.registry import backend_named
from conformance._execution.cache.fingerprint import pytensor_folder
from conformance._execution.quiet import quietly
from conformance._execution.rewriting import mode_for, rewritten
from conformance._execution.time_limit import OutOfTime, time_limit

# A file of the dispatch, a line of it, and the line that ran next. For written source: WRITTEN, a condition
# without its numbers, and whether it held.
Branch = tuple[str, int | str, int]
WRITTEN = "written source"
_FOLDER = "/pytensor/link/numba/dispatch/"
_SECONDS_TO_LINK, _SECONDS_TO_CALL = 3, 0.3
_LARGEST_SAMPLE = 400
_CONDITION = re.compile(r"\s*((?:if|elif|while|for) .*):")
_sources: dict[CodeType, list[str]] = {}


def prepare() -> None:
    from pytensor.link.numba import cache as numba_cache

    compile_source = numba_cache.compile_numba_function_src

    def keeping_source(*arguments: Any, **options: Any) -> Any:
        function = compile_source(*arguments, **options)
        _sources[function.__code__] = function.__source__.splitlines()
        return function

    numba_cache.compile_numba_function_src = keeping_source
    numba_in_python.install()
    backend_named("cvm-uncompiled").prepare()


def branches_of(program: Program, samples: Sequence[Sample]) -> list[set[Branch]]:
    """For each sample, with those of linking. Nothing for a graph that does not link."""
    from pytensor.link.numba.dispatch import basic

    mode, linking, found = mode_for(program, backend_named("numba")), set[Branch](), []
    with quietly(), pytensor.config.change_flags(mode=mode):
        try:
            with time_limit(_SECONDS_TO_LINK):
                graph = rewritten(program, mode)
                with _tracing(linking):
                    function, _ = basic.numba_funcify_ensure_cache(graph)
        except (Exception, OutOfTime):
            return []
        for sample in samples:
            found.append(taken := linking.copy())
            if all(np.size(argument.value) <= _LARGEST_SAMPLE for argument in sample.arguments):
                with contextlib.suppress(Exception, OutOfTime), time_limit(_SECONDS_TO_CALL), _tracing(taken):
                    numba_in_python.in_python(partial(function, *sample.fresh()))
    return found


@contextlib.contextmanager
def _tracing(taken: set[Branch]) -> Iterator[None]:
    sys.settrace(partial(_on_call, taken))
    try:
        yield
    finally:
        sys.settrace(None)


def _on_call(taken: set[Branch], frame: FrameType, *_: object) -> Callable[..., Any] | None:
    path, source, last = _in_dispatch(frame.f_code.co_filename), _sources.get(frame.f_code), 0
    if frame.f_code.co_name == "<module>" or not (path or source):
        return None

    def on_line(frame: FrameType, event: str, _: object) -> Any:
        nonlocal last
        if event == "line" and path:
            taken.add((path, last, frame.f_lineno))
        elif event == "line" and source and last and (condition := _CONDITION.match(source[last - 1])):
            taken.add((WRITTEN, re.sub(r"\d+", "", condition[1]), frame.f_lineno == last + 1))
        last = frame.f_lineno
        return on_line

    return on_line


@cache
def _in_dispatch(file: str) -> str:
    return file.partition(_FOLDER)[2]


@cache
def functions_of_dispatch() -> dict[tuple[str, int], str]:
    """For the first line of each statement in a function, its outermost function. Raising does not count."""
    folder, found = pytensor_folder() / "link" / "numba" / "dispatch", {}
    for file in folder.rglob("*.py"):
        path, tops = file.relative_to(folder).as_posix(), ast.parse(file.read_bytes()).body
        members = (
            member for top in tops for member in (top.body if isinstance(top, ast.ClassDef) else [top])
        )
        for function in (member for member in members if isinstance(member, ast.FunctionDef)):
            for node in ast.walk(function):
                if isinstance(node, ast.Assign | ast.AugAssign | ast.Return | ast.If | ast.For | ast.While):
                    found[path, node.lineno] = f"{path}::{function.name}"
    return found


def statements_in(branches: Iterable[Branch]) -> set[tuple[str, int]]:
    return {(path, line) for path, _, line in branches} & functions_of_dispatch().keys()
