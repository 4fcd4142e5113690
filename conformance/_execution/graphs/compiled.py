"""What is asked of `FunctionMaker`, as a `Program` and the name of a backend."""

from typing import Any

from pytensor.compile.mode import get_mode, predefined_linkers, predefined_modes
from pytensor.compile.sharedvalue import SharedVariable

from conformance._data.graph import Program
from conformance._data.status import REFERENCE
from conformance._execution.graphs.releases import FunctionMaker


def backend_of(mode: Any) -> str:
    linker = mode.linker
    if hasattr(linker, "use_cloop"):
        return REFERENCE if linker.c_thunks else "py"
    named = (name for name, known in predefined_linkers.items() if type(known) is type(linker))
    return next(named, type(linker).__name__)


def program_of(inputs: Any, outputs: Any, mode: Any) -> Program:
    specs = [FunctionMaker.wrap_in(spec) for spec in inputs]
    listed = outputs if isinstance(outputs, list | tuple) else [] if outputs is None else [outputs]
    updated = [(spec.variable, spec.update) for spec in specs if spec.update is not None]
    program = Program(
        inputs=[spec.variable for spec in specs],
        outputs=[FunctionMaker.wrap_out(output).variable for output in listed],
        updates=[pair for pair in updated if isinstance(pair[0], SharedVariable)],
    )
    program.outputs += [new for old, new in updated if not isinstance(old, SharedVariable)]
    program.including, program.excluding = asked_rewrites(get_mode(mode))
    return program


def asked_rewrites(mode: Any) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """What a mode adds to and takes from its linker's usual rewrites."""
    query = getattr(mode, "provided_optimizer", None)
    usual = set(getattr(mode.linker, "incompatible_rewrites", ()))
    for stock in predefined_modes.values():
        if type(stock.linker) is type(mode.linker):
            usual |= set(getattr(stock.provided_optimizer, "exclude", ()))
    # These choose a backend or a level of rewriting, which the replay does for itself.
    stock_tags = {"fast_run", "fast_compile", "minimum_compile", "py_only", *predefined_linkers}
    including = set(getattr(query, "include", ())) - stock_tags
    return tuple(sorted(including)), tuple(sorted(set(getattr(query, "exclude", ())) - usual))
