"""Finds where PyTensor's backends disagree. The names below are the whole public API."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "Backend",
    "booleans",
    "case",
    "check_graph",
    "check_model",
    "each",
    "fixed",
    "floats",
    "generator",
    "indices",
    "integers",
    "matrices",
    "positive",
    "shared",
    "sparse",
]

if TYPE_CHECKING:
    from conformance._api.checks import check_graph, check_model
    from conformance._catalog.case import case, each
    from conformance._catalog.operands import (
        booleans,
        fixed,
        floats,
        generator,
        indices,
        integers,
        matrices,
        positive,
        shared,
        sparse,
    )
    from conformance._targets.base import Backend
else:
    # Loaded on first use: pytest imports this package in every project that has it installed.
    _HOMES = dict.fromkeys(__all__, "_catalog.operands") | {
        "Backend": "_targets.base",
        "case": "_catalog.case",
        "each": "_catalog.case",
        "check_graph": "_api.checks",
        "check_model": "_api.checks",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
