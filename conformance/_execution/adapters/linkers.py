"""The linkers that ship whole with PyTensor."""

from typing import Any

from conformance._execution.adapters.adapter import Adapter


class _Linker(Adapter):
    beside_reference = True


class Python(_Linker):
    memory_safe = True


class VirtualMachine(_Linker):
    """CVM and the other linkers that run each node as C where it has C code."""

    needs_compiler = True

    def run_in_python(self, function: Any, warnings: list[str]) -> list[Any]:
        from pytensor.graph.op import HasInnerGraph

        steps = zip(getattr(function.vm, "nodes", ()), getattr(function.vm, "thunks", ()), strict=False)
        return [
            node.op
            for node, thunk in steps
            if not hasattr(thunk, "cthunk") and not isinstance(node.op, HasInnerGraph)
        ]


class C(_Linker):
    """The whole graph as one C function. Any Op without C code ends it."""

    needs_compiler = True

    def declines(self, error: Exception) -> bool:
        no_c_interface = isinstance(error, AttributeError) and "has no attribute 'c_" in str(error)
        return super().declines(error) or no_c_interface or type(error).__name__ == "MethodNotDefined"
