"""Reads what PyMC returns: a DataTree or an InferenceData, a Dataset, a MultiTrace, a dict, or points."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

# By name, with the draws along a first axis and the chains end to end.
Arrays = dict[str, np.ndarray]
SAMPLE_DIMS = ("chain", "draw")
# Of a step other than NUTS. With one, a draw moves on after its log-density was stored.
OF_OTHER_STEPS = frozenset({"accept", "nstep_in", "p_jump", "variable_inclusion"})
_STATISTICS = {"diverging", "lp", "logp", "model_logp", "log_marginal_likelihood", *OF_OTHER_STEPS}


def arrays_in(result: Any, *groups: str, sample_dims: Sequence[str] = SAMPLE_DIMS) -> Arrays:
    """Of those of the groups that it has. What has no groups stands for itself."""
    if _is_multitrace(result):
        return {name: result.get_values(name) for name in result.varnames}
    if isinstance(result, list):
        return {name: np.stack([point[name] for point in result]) for name in result[0]}
    if isinstance(result, dict):
        return {name: np.asarray(values) for name, values in result.items()}
    found: dict[str, Any] = {}
    for group in [result[name] for name in groups if name in result] or [result]:
        found |= getattr(group, "data_vars", {})
    return {
        name: _stacked(np.asarray(values.transpose(*sample_dims, ...)), len(sample_dims))
        for name, values in found.items()
        if set(sample_dims) <= set(values.dims)
    }


def group_in(result: Any, group: str, sample_dims: Sequence[str] = SAMPLE_DIMS) -> Arrays:
    """Empty where there is no such group."""
    has_it = hasattr(result, "groups") and group in result
    return arrays_in(result, group, sample_dims=sample_dims) if has_it else {}


def is_trace(result: Any) -> bool:
    return _is_multitrace(result) or hasattr(result, "posterior")


def chains_in(trace: Any) -> int:
    if _is_multitrace(trace):
        return trace.nchains
    return trace["posterior"].sizes["chain"]


def statistics_in(trace: Any) -> Arrays:
    if _is_multitrace(trace):
        return {name: np.asarray(trace.get_sampler_stats(name)) for name in trace.stat_names & _STATISTICS}
    stats = getattr(trace, "sample_stats", {})
    return {name: np.concatenate(np.atleast_2d(stats[name])) for name in _STATISTICS if name in stats}


def is_of_markov_chains(trace: Any) -> bool:
    """Not so for SMC's particles, nor for the draws of an approximation."""
    if not is_trace(trace) or "log_marginal_likelihood" in (names := statistics_in(trace).keys()):
        return False
    has_steps = not {"diverging", *OF_OTHER_STEPS}.isdisjoint(names)
    return has_steps or (not _is_multitrace(trace) and "tuning_steps" in trace["posterior"].attrs)


def libraries_in(trace: Any) -> list[str]:
    groups = (getattr(trace, name, None) for name in ("posterior", "sample_stats"))
    return [str(getattr(group, "attrs", {}).get("inference_library", "")) for group in groups]


def data_kept(model: Any, trace: Any) -> Mapping[str, bool]:
    """By name: whether the model's data and coordinates are those that the trace records, if it does."""
    held = {name: v.get_value() for name, v in model.named_vars.items() if hasattr(v, "get_value")}
    held |= {name: values for name, values in model.coords.items() if values is not None}
    recorded: dict[str, Any] = {}
    for group in (getattr(trace, name, None) for name in ("posterior", "constant_data")):
        recorded |= getattr(group, "coords", {})
    recorded |= dict(getattr(trace, "constant_data", {}).items())
    for rv in model.observed_RVs:
        data = model.rvs_to_values[rv]
        while data.owner and len(data.owner.inputs) == 1:
            data = data.owner.inputs[0]
        if data.name in held and rv.name in getattr(trace, "observed_data", {}):
            recorded.setdefault(data.name, trace["observed_data"][rv.name])
    return {name: _are_equal(held[name], recorded[name]) for name in held.keys() & recorded.keys()}


def _are_equal(one: Any, other: Any) -> bool:
    one, other = np.ravel(one), np.ravel(other)
    return np.array_equal(one, other, equal_nan=one.dtype.kind == other.dtype.kind == "f")


def _stacked(values: np.ndarray, axes: int) -> np.ndarray:
    return values.reshape(math.prod(values.shape[:axes]), *values.shape[axes:])


def _is_multitrace(trace: Any) -> bool:
    return hasattr(trace, "get_sampler_stats")
