"""The process in which an entry's script runs as `python script.py` would, but with the store's C modules."""

import json
import resource
import sys
import traceback
from functools import partial
from pathlib import Path
from types import ModuleType

import wrapt

from conformance._execution.cache.c_modules import attach_c
from conformance._execution.cache.store import Store, default_location

SCRIPT, OUTPUT, ENDING = "script.py", "output", "ending.json"
_CHECKERS = ("numpy.testing.", "unittest.")


def prepare() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Only once the script imports PyTensor, so that flags which it sets beforehand take effect.
    attach = partial(attach_c, Store(default_location()), lambda _: None)
    wrapt.register_post_import_hook(lambda _: attach(), "pytensor")


def run_in(folder: Path) -> int:
    """Runs the folder's script, and leaves beside it what the script raised."""
    script = folder / SCRIPT
    sys.argv, sys.modules["__main__"] = [str(script)], (main := ModuleType("__main__"))
    try:
        exec(compile(script.read_bytes(), str(script), "exec"), vars(main))
    except SystemExit as leaving:
        if leaving.code:
            _record(folder, "", "own_check")
        raise
    except Exception as error:
        assert error.__traceback__ is not None
        error.__traceback__ = error.__traceback__.tb_next  # less this function's own frame
        traceback.print_exception(error)
        _record(folder, f"{type(error).__name__}: {error}", _origin(error))
        return 1
    return 0


def _origin(error: Exception) -> str:
    modules = [frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__)]
    in_script = all(name == "__main__" or name.startswith(_CHECKERS) for name in modules)
    if in_script and isinstance(error, AssertionError):
        return "own_check"
    # Any other error in the script's own lines may be a lazy backend's, raised when a result is read.
    slips = (ImportError, NameError, SyntaxError, AttributeError, TypeError) if in_script else ImportError
    return "slip" if isinstance(error, slips) else "library"


def _record(folder: Path, exception: str, origin: str) -> None:
    (folder / ENDING).write_text(json.dumps({"exception": exception, "origin": origin}), encoding="utf-8")


if __name__ == "__main__":
    prepare()
    sys.exit(run_in(Path(sys.argv[1])))
