"""An exception as a failure, with the Op that a backend declined by it."""

import traceback
from collections.abc import Iterator
from dataclasses import replace
from types import FrameType, FunctionType

from pytensor.graph.basic import Apply
from pytensor.graph.op import Op

from conformance._data.observation import Failure
from conformance._execution.adapters.base import Backend
from conformance._execution.graphs import ops as _ops


def failure_of(error: Exception, backend: Backend) -> Failure:
    if not backend.declines(error):
        return Failure.of(error)
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)][::-1]
    found = [_classes_of(getattr(error, "obj", None)), *map(_classes_in, frames)]
    names = next(filter(None, (sorted(map(_ops.name_of, classes)) for classes in found)), [])
    return replace(Failure.of(error, declined=True), declined_ops=tuple(names))


def _classes_in(frame: FrameType) -> Iterator[type]:
    """A dispatch has its Op at hand. Of the closure that it returns, only the registry tells."""
    if not frame.f_globals.get("__name__", "").startswith("pytensor."):
        return
    for name in ("op", "self", "node"):
        if found := [*_classes_of(frame.f_locals.get(name))]:
            yield from found
            return
    outer = frame.f_globals.get(frame.f_code.co_qualname.partition(".")[0])
    for dispatcher in frame.f_globals.values():
        registry = getattr(dispatcher, "registry", {}) if isinstance(dispatcher, FunctionType) else {}
        yield from (kind for kind, function in registry.items() if function is outer and issubclass(kind, Op))


def _classes_of(thing: object) -> Iterator[type]:
    if isinstance(op := thing.op if isinstance(thing, Apply) else thing, Op):
        yield type(_ops.core_of(op))
