"""Finds where PyTensor's backends disagree. The names below are the whole public API."""

from importlib import import_module
from typing import Any

# Loaded on first use: pytest imports this package in every project that has it installed.
_HOMES = {
    "Backend": "_backends.base",
    "case": "_sources.case",
    "check_graph": "_api",
    "check_model": "_api",
    "each": "_sources.case",
    "booleans": "_sources.operands",
    "fixed": "_sources.operands",
    "floats": "_sources.operands",
    "generator": "_sources.operands",
    "indices": "_sources.operands",
    "integers": "_sources.operands",
    "matrices": "_sources.operands",
    "positive": "_sources.operands",
    "shared": "_sources.operands",
    "sparse": "_sources.operands",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
