"""Runs the code cells of a notebook in IPython, so that magics work."""

import json
from pathlib import Path
from typing import Any

from conformance._data.errors import UsageError, first_line


def cells_of(path: Path) -> list[str]:
    try:
        cells = json.loads(path.read_bytes())["cells"]
        return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise UsageError(f"{path}: not a notebook: {first_line(error)}") from error


class Notebook:
    def __init__(self, path: Path) -> None:
        from IPython.core.interactiveshell import InteractiveShell
        from traitlets.config import Config

        class Headless(InteractiveShell):
            def enable_gui(self, gui: Any = None) -> None:
                """`%matplotlib` asks for an event loop, of which there is none."""

        self._path = path
        self._shell = Headless.instance(config=Config(HistoryManager={"enabled": False}), colors="nocolor")
        self._running = 0
        self._cell_of: dict[str, int] = {}

    def run(self) -> str | None:
        """Returns what went wrong, if anything did."""
        for self._running, cell in enumerate(cells_of(self._path), start=1):  # noqa: B020
            result = self._shell.run_cell(cell, store_history=True)
            if error := result.error_before_exec or result.error_in_exec:
                return f"raised {first_line(error)} (cell {self._running})"
        return None

    def line_in(self, frame: Any) -> str | None:
        if frame.f_globals is not self._shell.user_global_ns:
            return None
        cell = self._cell_of.setdefault(frame.f_code.co_filename, self._running)
        return f"{self._path.name}:cell_{cell}:{frame.f_lineno}"
