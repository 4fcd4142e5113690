"""A graph with known faults put in. The runner makes these, and so they import PyTensor only to build."""

from dataclasses import dataclass

from conformance._data.graph import Program, Recipe


@dataclass(frozen=True)
class Imitated:
    recipe: Recipe
    names: tuple[str, ...]

    @property
    def content_key(self) -> str | None:
        return self.recipe.content_key

    def build(self) -> Program:
        from conformance._judging.imitations import with_faults

        return with_faults(self.recipe.build(), self.names)[0]
