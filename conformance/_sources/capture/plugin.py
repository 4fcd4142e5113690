"""What a library on top of PyTensor may add to the watching of a program."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from conformance._data.graph import Program, Variable

if TYPE_CHECKING:
    from conformance._sources.capture.derivations import Derivation
    from conformance._sources.capture.functions import Functions
    from conformance._sources.capture.recording import Watched


class Plugin:
    #: The packages that compile functions on the program's behalf.
    libraries: tuple[str, ...] = ()

    def __init__(self, functions: "Functions") -> None:
        """Called in each process, once it has imported PyTensor. Here it installs its hooks."""

    def names_of(
        self, variables: Sequence[Variable], behind: "Sequence[Derivation]"
    ) -> tuple[str | None, ...]:
        """In the words of the program's author."""
        return tuple(variable.name for variable in variables)

    def joined_in(self, program: Program) -> dict[Variable, Variable]:
        """The variables that the library has joined into an input, each as a part of that."""
        return {}

    def on_function(self, watched: "Watched", program: Program, behind: "Sequence[Derivation]") -> None:
        """Called before the function is compiled."""
