"""A backend's rewrites, with each Op run by its Python code. It costs no compiler, and tests none."""

from typing import Any

from conformance._data.status import REFERENCE, compiled, uncompiled
from conformance._execution.adapters.adapter import Adapter

# The Python code of the Ops that these make computes something else, and no user's mode runs it.
# Name no stage here: what the other rewrites in it get wrong could then never be confirmed.
ONLY_COMPILED = (
    *("local_careduce_fusion", "fuse_indexed_elemwise", "fuse_elemwise"),
    *("scalarize", "wrap_reduced_gather_in_elemwise"),
    *(
        "jax_shape_parameter_as_tuple",
        "shape_parameter_as_tuple",
        "jax_size_parameter_as_tuple",
        "size_parameter_as_tuple",
    ),
)


class Uncompiled(Adapter):
    memory_safe = True

    @property
    def home(self) -> str:
        """Not the reference's process, where a graph has to reach the compiler."""
        return uncompiled(REFERENCE)

    def prepare(self) -> None:
        """Constant folding, an inner graph or a project's test would still ask for a compiler."""
        from pytensor.link.basic import JITLinker, PerformLinker
        from pytensor.link.c.basic import CLinker
        from pytensor.tensor.elemwise import Elemwise

        from conformance._execution.adapters.composites import perform_stepwise

        def decline(*_: Any, **__: Any) -> None:
            raise NotImplementedError  # the caller falls back on the Op's Python code

        def in_python(linker: Any, *arguments: Any, **options: Any) -> Any:
            return PerformLinker().accept(linker.fgraph).make_all(*arguments, **options)

        CLinker.make_thunk, JITLinker.make_all = decline, in_python
        perform = Elemwise.perform
        Elemwise.perform = lambda *arguments: perform_stepwise(perform, *arguments)

    def mode(self) -> Any:
        from pytensor.compile.mode import Mode, get_mode
        from pytensor.link.vm import VMLinker

        name = compiled(self.name)
        theirs = Mode(name, "fast_run") if name == REFERENCE else get_mode(name.upper())
        linker = VMLinker(use_cloop=False, c_thunks=False)
        linker.required_rewrites = linker.incompatible_rewrites = ()
        return Mode(linker, theirs._optimizer.excluding(*ONLY_COMPILED))

    def declines(self, error: Exception) -> bool:
        """Some Ops that rewrites bring in have no Python code."""
        return super().declines(error) or type(error).__name__ == "MethodNotDefined"

    def remarks(self, function: Any) -> list[str]:
        return [
            f"No generated code ran: the graph got the rewrites of {compiled(self.name)}, and ran in Python."
        ]
