"""The hooks that note executed lines and dispatched classes. They go in before PyTensor is imported."""

import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from conformance._history.changed.tracing.trace import Lines

# The folder below `pytensor` whose lines are recorded; empty for all.
FOLDER_VARIABLE = "PYTENSOR_CONFORMANCE_TRACED"
# For traces that are enough to order graphs by, and take a fraction of the time. The reference only builds
# and rewrites, lines that fill a cache are not told apart, and Numba's code runs as Python.
BRIEF_VARIABLE = "PYTENSOR_CONFORMANCE_BRIEF"
_MONITORING: Any = getattr(sys, "monitoring", None)


class Recording:
    def __init__(self) -> None:
        self.lines: Lines = {}
        self.classes: set[type] = set()
        self.folder = ""
        self._paths: dict[str, str] = {}

    def start(self, package: Path, folder: str) -> None:
        self.folder = folder
        self._paths = {
            str(file): file.relative_to(package).as_posix() for file in (package / folder).rglob("*.py")
        }
        self._watch_dispatch()
        if _MONITORING:
            self._monitor()
        else:  # Python 3.11
            sys.settrace(lambda frame, *_: self._on_step if frame.f_code.co_filename in self._paths else None)

    @contextmanager
    def into(self, lines: Lines) -> Iterator[None]:
        outer = self.lines
        self._switch(lines)
        try:
            yield
        finally:
            self._switch(outer)

    def _switch(self, lines: Lines) -> None:
        self.lines = lines
        if _MONITORING:
            _MONITORING.restart_events()

    def _monitor(self) -> None:
        """Each line reports once, and then runs at full speed until the next switch."""
        tool, line, paths = _MONITORING.COVERAGE_ID, _MONITORING.events.LINE, self._paths
        get_code, disable = SourceFileLoader.get_code, _MONITORING.DISABLE

        def on_line(code: CodeType, number: int) -> object:
            path, lines = paths[code.co_filename], self.lines
            lines[path] = lines.get(path, 0) | 1 << number
            return disable

        def watch(code: CodeType) -> None:
            _MONITORING.set_local_events(tool, code, line)
            for constant in code.co_consts:
                if isinstance(constant, CodeType):
                    watch(constant)

        def get_watched_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            code = get_code(loader, name)
            if code and code.co_filename in paths:
                watch(code)
            return code

        _MONITORING.use_tool_id(tool, "pytensor-conformance")
        _MONITORING.register_callback(tool, line, on_line)
        SourceFileLoader.get_code = get_watched_code  # type: ignore[method-assign, assignment]

    def _on_step(self, frame: FrameType, event: str, _: object) -> Any:
        if event == "line":
            path = self._paths[frame.f_code.co_filename]
            self.lines[path] = self.lines.get(path, 0) | 1 << frame.f_lineno
        return self._on_step

    def _watch_dispatch(self) -> None:
        """A backend may convert an Op that it made itself, and that is in no graph."""
        singledispatch = functools.singledispatch

        def watched(function: Callable[..., Any]) -> Any:
            dispatcher = singledispatch(function)
            if not (getattr(function, "__module__", None) or "").startswith("pytensor."):
                return dispatcher

            @functools.wraps(dispatcher)
            def noting(*arguments: Any, **options: Any) -> Any:
                self.classes.update(map(type, arguments[:1]))
                return dispatcher(*arguments, **options)

            return noting

        functools.singledispatch = watched  # type: ignore[assignment]


RECORDING = Recording()
