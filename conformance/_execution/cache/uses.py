"""Runs in a worker: notes the parts of PyTensor and the libraries that each task uses."""

import sys
from collections.abc import Iterator
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Any

from conformance._execution.cache import fingerprint
from conformance._execution.cache.parts import files_in, name_of_part
from conformance._execution.cache.store import Store

EVERY_PART = "every part"
# Something was used that no digest stands for, so the result must not be kept.
UNTOLD = "untold"
LIBRARY = "library "
# Python 3.11 has none, and there each task counts as using every part.
_MONITORING: Any = getattr(sys, "monitoring", None)
_TOOL = 4


class Uses:
    def __init__(self) -> None:
        self._of_task = set[str]()
        # What ran on import, or filled a cache, serves every later task too.
        self._lasting = {EVERY_PART}
        self._modules = 0

    def watch(self, store: Store) -> None:
        """Before PyTensor is imported."""
        if not _MONITORING or "pytensor" in sys.modules:
            return
        files, folder, get_code = files_in(store), fingerprint.pytensor_folder(), SourceFileLoader.get_code
        # By the id of its code, which is kept so that no other takes that id.
        names, events, depth = dict[int, tuple[str, CodeType]](), _MONITORING.events, 0

        def on_start(code: CodeType, _: int) -> None:
            nonlocal depth
            if id(code) in names:
                (self._lasting if depth else self._of_task).add(names[id(code)][0])
            else:
                depth += 1

        def on_return(*_: object) -> None:
            nonlocal depth
            depth -= 1

        def get_watched_code(loader: SourceFileLoader, module: str) -> CodeType | None:
            whole, location = get_code(loader, module), Path(loader.path)
            if whole and location.is_relative_to(folder):
                path = location.relative_to(folder).as_posix()
                if fingerprint.pytensor_files().get(path, content := location.read_bytes()) != content:
                    self._lasting.add(UNTOLD)  # it was edited since this process began
                for code in _codes_in(whole) if path in files else ():
                    if code.co_qualname in files[path].parts:
                        names[id(code)] = name_of_part(path, code.co_qualname), code
                        _MONITORING.set_local_events(_TOOL, code, events.PY_START)
                    elif code is whole or code.co_qualname in files[path].caching:
                        _MONITORING.set_local_events(_TOOL, code, events.PY_START | events.PY_RETURN)
            return whole

        _MONITORING.use_tool_id(_TOOL, "pytensor-conformance")
        _MONITORING.register_callback(_TOOL, events.PY_START, on_start)
        _MONITORING.register_callback(_TOOL, events.PY_RETURN, on_return)
        SourceFileLoader.get_code = get_watched_code  # type: ignore[method-assign, assignment]
        self._lasting.clear()

    def so_far(self) -> frozenset[str]:
        if self._modules != len(sys.modules):
            self._modules = len(sys.modules)
            self._lasting |= {LIBRARY + name for name in fingerprint.imported_libraries()}
            self._lasting |= {UNTOLD} if fingerprint.loose_modules() else set()
        return frozenset(self._lasting | self._of_task)

    def begin_task(self) -> None:
        self._of_task.clear()


def _codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes_in(constant)


USES = Uses()
