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
    from conformance._execution.adapters.base import Backend
    from conformance._fronts.api.checks import check_graph, check_model
    from conformance._sources.catalog.case import case, each
    from conformance._sources.catalog.operands import (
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
else:
    # Loaded on first use: pytest imports this package in every project that has it installed.
    _HOMES = dict.fromkeys(__all__, "_sources.catalog.operands") | {
        "Backend": "_execution.adapters.base",
        "case": "_sources.catalog.case",
        "each": "_sources.catalog.case",
        "check_graph": "_fronts.api.checks",
        "check_model": "_fronts.api.checks",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
