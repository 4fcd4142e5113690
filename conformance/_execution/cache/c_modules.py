"""Points PyTensor's C compiler in a worker at the store.

A worker's own compile directory starts empty and is thrown away, so nothing keyed by Op or by version
number outlives an edit, and no worker waits on another's compile lock.
"""

from collections.abc import Callable
from typing import Any

from conformance._execution.cache.compiler import Completed, compile_library
from conformance._execution.cache.store import Store


def attach_c(store: Store, compiling: Callable[[bool], None]) -> None:
    from pytensor.link.c import cmodule

    spawn = cmodule.output_subprocess_Popen

    def run(command: list[str]) -> Completed:
        compiling(True)
        try:
            return spawn(command)
        finally:
            compiling(False)

    def through_store(command: list[str], **options: Any) -> Completed:
        return spawn(command, **options) if options else compile_library(command, store, run)

    cmodule.output_subprocess_Popen = through_store
